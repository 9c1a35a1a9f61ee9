import type { ToolDescriptor, ToolTable } from "../../actions/tools/descriptor.ts";

const SEARCH_DESCRIPTOR: ToolDescriptor = { searches: true, returns: "web", verbatim: true };
const IMAGE_DESCRIPTOR: ToolDescriptor = { loads: ["path", "paths", "image", "images"] };
const REFERENCE_MEDIA_PARAMS = ["image", "images", "video", "videos", "audioRef", "audioRefs"];
const GENERATION_DESCRIPTOR: ToolDescriptor = {
  when: [{ if: { param: REFERENCE_MEDIA_PARAMS }, loads: REFERENCE_MEDIA_PARAMS }],
};

/** Tools that access the web or load media from it. */
export const WEB_TOOLS: ToolTable = {
  web_fetch: { opens: "url", verbatim: true },
  web_search: SEARCH_DESCRIPTOR,
  x_search: SEARCH_DESCRIPTOR,
  browser: {
    browser: true,
    // Any profile but the agent's own may be signed in to the owner's accounts.
    when: [{ if: { param: "profile", isNot: "openclaw" }, returns: "account" }],
  },
  view_image: IMAGE_DESCRIPTOR,
  image: IMAGE_DESCRIPTOR,
  pdf: { loads: ["pdf", "pdfs"] },
  image_generate: GENERATION_DESCRIPTOR,
  music_generate: GENERATION_DESCRIPTOR,
  video_generate: GENERATION_DESCRIPTOR,
  tts: { sends: { otherwise: "chat" }, body: "text" },
};
