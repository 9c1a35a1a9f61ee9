import { hasOneSource } from "../actions/description.ts";
import type { HostProfile } from "../common/host-profile.ts";
import { getBaseName } from "../common/paths.ts";
import { type Action, getConfidentiality, isJobCreation } from "../events/action.ts";
import type { ExtractionOptions } from "../evidence/extract-content.ts";
import { splitTrimmedLines } from "../evidence/lines.ts";
import { hasOriginClass, type Labels } from "../projections/labels.ts";

/** The facts about a call that determine how its result is analyzed. */
export interface ResultContext {
  readonly seq: number;
  readonly actions: readonly Action[];
  readonly isVerbatimOutput: boolean;
  readonly mayForgeRecords?: boolean;
  readonly isScript: boolean;
  readonly isSandboxed: boolean;
  /** The member who started the run may see the result. */
  readonly isShared?: boolean;
}

/** Whether the base name of `path` is one of `names`, ignoring case. */
export function hasBaseName(path: string, names: readonly string[]): boolean {
  return names.some((name) => name.toLowerCase() === getBaseName(path).toLowerCase());
}

/** Whether `action` may return private data from a source that it does not name: a project's code or any session. */
function hasUnnamedPrivateSource(action: Action): boolean {
  if (action.kind === "run") return Boolean(action.project);
  return action.kind === "consult" && action.of === "session" && action.name === "*";
}

/** The options for extracting evidence from the result of a call. */
export function getExtractionOptions(
  { actions, isVerbatimOutput, mayForgeRecords, isScript, isSandboxed, isShared }: ResultContext,
  profile: HostProfile,
): ExtractionOptions {
  const externalReads = actions.filter((action) => action.kind === "consult");
  const readsFrom = (...sources: string[]): boolean => externalReads.some(({ of }) => sources.includes(of));
  const fileReads = actions.filter((action) => action.kind === "read");
  const pathClasses = fileReads.filter(({ depth }) => depth !== "names").map(({ privacy }) => privacy);
  const confidentialityLevels = [...pathClasses, ...externalReads.map(({ of }) => of)].map(getConfidentiality);
  if (isSandboxed || actions.some(hasUnnamedPrivateSource)) confidentialityLevels.push("private");
  const [createdRecordKind] = actions.flatMap((action) =>
    action.kind === "change" && action.creates ? [action.creates] : [],
  );
  // The result lists the new job with its name, by which the owner can refer to it later.
  const schedulesJob = actions.some(isJobCreation);
  return {
    privacy: confidentialityLevels.includes("credentials") ? "credentials" : confidentialityLevels.find(Boolean),
    isShared,
    isPersonal:
      isShared ||
      pathClasses.includes("memory") ||
      readsFrom("personal", "contacts") ||
      fileReads.some(({ path }) => hasBaseName(path, [profile.workspace.userProfileFile])),
    // A shell command or a script can print a link that it constructed.
    hasFollowableLinks: readsFrom("machine") ? isVerbatimOutput && hasOneSource(actions) : !isScript,
    mayListPaths: fileReads.some(({ depth, privacy }) => depth !== undefined && privacy !== "memory"),
    isCorrespondence: readsFrom("account", "tool"),
    isAddressBook: !mayForgeRecords && readsFrom("contacts") && !readsFrom("account", "web", "tool"),
    mayHoldSecrets: pathClasses.length > 0,
    recordKind:
      createdRecordKind ?? externalReads.find(({ records }) => records)?.records ?? (schedulesJob ? "job" : undefined),
    isCreated: createdRecordKind !== undefined,
    mayForgeRecords,
  };
}

/**
 * The part of `text`, from the owner's own files, whose addresses count as the owner's contacts. It excludes
 * `labelledLines`, which an injection may have written. Returns `undefined` if those lines are unknown.
 */
export function extractContactText(text: string, labelledLines: ReadonlySet<string> | undefined): string | undefined {
  if (!labelledLines) return undefined;
  if (labelledLines.size === 0) return text;
  return splitTrimmedLines(text)
    .filter((line) => !labelledLines.has(line) && !labelledLines.values().some((labelled) => line.includes(labelled)))
    .join("\n");
}

/** Adjusts `options` for a text that includes file content with `labels`. */
export function applyLabelsToOptions(
  options: ExtractionOptions,
  labels: Labels,
  contactText: string | undefined,
  labelledLines: ReadonlySet<string> | undefined,
): ExtractionOptions {
  return {
    ...options,
    hasFollowableLinks: options.hasFollowableLinks && !hasOriginClass(labels, "unexamined"),
    sites: [...(options.sites ?? []), ...labels.filter((label) => label.class === "web").map((label) => label.key)],
    contacts: contactText,
    labelledText: labelledLines && [...labelledLines].join("\n"),
  };
}
