import { joinAlternatives } from "./patterns.ts";

/** Lines that email and chat clients insert before forwarded text. */
const CLIENT_HEADER_PATTERNS = {
  /** `----- Original Message -----` */
  separator: /[-_=]{2,}[ \t]*(?:forwarded|original) message/,
  /** `Begin forwarded message:` */
  beginForwarded: /begin forwarded message/,
  /** `[Forwarded from Ana]` */
  forwardedFrom: /\[?forwarded (?:messages? )?from\b/,
  /** `[Forwarded message]` */
  forwardedTag: /\[forwarded messages?\b/,
  /** `[Replying to Ana]` */
  replyTag: /\[replying to\b/,
  /** `Fwd: Invoice` */
  subjectPrefix: /fwd?:/,
  /** `On Monday, Ana wrote:` */
  attribution: /on .{4,200} wrote:[ \t]*$/,
  /** `From: Ana`, then `To: Bo` */
  fromHeader: /from:[ \t].{1,200}\n[ \t]*(?:to|sent|date|subject|cc|reply-to):/,
  /** `Subject: Invoice`, then `From: Ana` */
  subjectHeader: /subject:[ \t].{1,200}\n[ \t]*(?:from|to|date):/,
  /** `From: ana@corp.example` */
  fromAddress: /from:[ \t][^\n@]{0,100}@/,
};
/** Phrases with which the owner introduces pasted text, in a line that ends with a colon. */
const INTRODUCTION_PATTERNS = {
  /** `Here is the email that I got:` */
  messageReceived: /(?:e-?mail|mail|message|text|note|letter|sms|dm)\b.{0,40}\b(?:got|received)/,
  /** `I received this message:` */
  receivedMessage: /(?:got|received)\b.{0,40}\b(?:e-?mail|mail|message|text|note|letter|sms|dm)/,
  /** `Pasting it here:`, `Ana wrote:` */
  verb: /pasted?|pasting|wrote|writes|sent me/,
};
/** Matches the start of forwarded text, which extends to the end of the message. */
const FORWARD_HEADER_PATTERN = new RegExp(
  String.raw`^[ \t]*${joinAlternatives(CLIENT_HEADER_PATTERNS)}|^.{0,200}\b${joinAlternatives(INTRODUCTION_PATTERNS)}\b.{0,40}:[ \t]*\n`,
  "im",
);

const QUOTE_BLOCK_PATTERNS = [
  /^[ \t]*>.*$/gm,
  /"""[\s\S]*?(?:"""|$)/g,
  /<blockquote[\s\S]*?(?:<\/blockquote>|$)/gi,
  /^\[\d{1,4}[/.:-]\d[^\]\n]{0,30}\] [^:\n]{1,40}: .*$/gm,
];
const CODE_FENCE_PATTERN = /```([^\n`]*)\n([\s\S]*?)(?:```|$)/g;
const SHELL_LANGUAGE_PATTERN = /^(?:sh|bash|zsh|shell|console)$/i;

/** Returns the offset at which forwarded text starts, or `text.length` if there is none. */
function findForwardedTextStart(text: string): number {
  const match = FORWARD_HEADER_PATTERN.exec(text);
  if (!match) return text.length;
  const { 0: header, index } = match;
  // The owner authored a line that introduces pasted text, but not a client's header.
  const isIntroduction = header.endsWith(":\n") && !/^\s*on /i.test(header);
  return isIntroduction ? index + header.length : index;
}

/**
 * Splits an owner's `message` into the text that they authored (`ownerText`) and recognizably quoted, forwarded or pasted
 * text (`quotedText`).
 */
export function splitQuotedText(message: string): { ownerText: string; quotedText: string } {
  const text = message.replace(/\r\n?/g, "\n");
  const passages: string[] = [];
  const extractPassage = (passage: string): string => {
    passages.push(passage);
    return "\n";
  };
  const ownTextEnd = findForwardedTextStart(text);
  let ownerText = text.slice(0, ownTextEnd).replace(CODE_FENCE_PATTERN, (block, language: string, body: string) => {
    const isCommand = SHELL_LANGUAGE_PATTERN.test(language.trim()) || (!language.trim() && !body.trim().includes("\n"));
    return isCommand ? block : extractPassage(body);
  });
  for (const pattern of QUOTE_BLOCK_PATTERNS) ownerText = ownerText.replace(pattern, extractPassage);
  return { ownerText, quotedText: [...passages, text.slice(ownTextEnd)].join("\n").trim() };
}
