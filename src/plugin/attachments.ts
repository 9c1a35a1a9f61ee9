import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { BoundedMap } from "../common/bounded-map.ts";
import { LIMITS } from "../common/limits.ts";
import type { RunDirectories } from "./directories.ts";
import { resolveHostPath } from "./host.ts";
import { optionalString, optionalStrings } from "./payloads.ts";

const MAX_SOURCES_PER_SESSION = 64;
const MAX_PATH_CHARS = 4_096;
const STAGED_PATH_PATTERN = /[\\/]media[\\/]outbound[\\/][^\\/]+$/;
const MEDIA_DIRECTIVE_PATTERN = /^[ \t]*MEDIA:(.+)$/gim;
const ToolMedia = z.object({ media: z.object({ mediaUrl: optionalString, mediaUrls: optionalStrings }) });

/** Returns the candidate paths of each `MEDIA:` line in `messageText`: the whole value, and each of its words. */
export function parseMediaDirectives(messageText: string): string[] {
  return Array.from(messageText.matchAll(MEDIA_DIRECTIVE_PATTERN), ([, value = ""]) => value.trim())
    .flatMap((value) => [value, ...value.split(/\s+/)])
    .map((path) => path.replace(/^["'`]|["'`]$/g, ""));
}

/** Returns the media that a tool's result `details` attach to the reply. */
export function parseToolMedia(details: unknown): string[] {
  if (typeof details !== "object" || details === null || !("media" in details)) return [];
  const { mediaUrl, mediaUrls = [] } = ToolMedia.safeParse(details).data?.media ?? {};
  return mediaUrl ? [mediaUrl, ...mediaUrls] : mediaUrls;
}

function resolveSource(source: string, { workspace = "", mounts = {} }: RunDirectories): string {
  const mount = Object.entries(mounts).find(([mountPoint]) => source.startsWith(`${mountPoint}/`));
  if (mount) return resolve(mount[1], source.slice(mount[0].length + 1));
  return source.startsWith("~") ? resolveHostPath(source) : resolve(workspace, source);
}

function hasSameContent(path: string, stagedPath: string): boolean {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size !== statSync(stagedPath).size) return false;
    return readFileSync(path).equals(readFileSync(stagedPath));
  } catch {
    // An unreadable candidate is not a proven source.
    return false;
  }
}

/**
 * Maps attachments to their sources. The host copies a local attachment to `media/outbound` before any delivery hook.
 * Sources are matched by content: the model chooses the names, and could name a public decoy beside a private file.
 */
export class AttachmentSources {
  readonly #candidatesBySession = new BoundedMap<string, readonly string[]>(LIMITS.hostEntries);

  addCandidates(session: string, sources: readonly string[]): void {
    if (sources.length === 0) return;
    const candidates = new Set([...sources, ...(this.#candidatesBySession.get(session) ?? [])]);
    const paths = [...candidates].filter((source) => source.length <= MAX_PATH_CHARS);
    this.#candidatesBySession.set(session, paths.slice(0, MAX_SOURCES_PER_SESSION));
  }

  /** Returns the absolute source of a staged `attachment`, or `attachment` itself if it has no proven source. */
  findSource(session: string, attachment: string, directories: RunDirectories): string {
    if (!STAGED_PATH_PATTERN.test(attachment)) return attachment;
    const paths = (this.#candidatesBySession.get(session) ?? []).map((source) => resolveSource(source, directories));
    return paths.find((path) => !STAGED_PATH_PATTERN.test(path) && hasSameContent(path, attachment)) ?? attachment;
  }
}
