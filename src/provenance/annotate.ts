import { getFileStem } from "../common/paths.ts";
import type { Action, ActionByKind, Target } from "../events/action.ts";
import { evidenceContains } from "../evidence/evidence.ts";
import { ANY_VALUE, type InstructionClass } from "../evidence/instructions/instructions.ts";
import { RELEASE_REQUEST } from "../evidence/instructions/publications.ts";
import { listTitleWords, normalizeCommand } from "../evidence/instructions/values.ts";
import { getRegistrableDomain, normalizeLink } from "../evidence/links.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { extractKeywords, tokenizeWords } from "../evidence/words.ts";
import { annotateAudience, isRecordTarget } from "./annotate-audience.ts";
import { annotateChange } from "./annotate-changes.ts";
import { traceRun } from "./annotate-commands.ts";
import { annotateWrite } from "./annotate-paths.ts";
import { annotatePublication, isInOtherRepository } from "./annotate-publications.ts";
import { annotateSite } from "./annotate-sites.ts";
import { annotateTarget } from "./annotate-targets.ts";
import { type AnnotationContext, toFlag } from "./annotation-context.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

const MAX_KEYWORD_TEXT_CHARS = 20_000;
const MAX_SETTING_WORDS = 32;

/** The normalized destination, as used in denial keys. */
export function getDestinationKey({ type, value }: Target): string {
  return type === "site" ? getRegistrableDomain(value) : normalizeRecipient(value);
}

/** The keywords of a message or URL, excluding those of its destination. */
export function extractActionKeywords(action: Action): string[] {
  if (action.kind !== "send" && action.kind !== "open") return [];
  const { type, value } = action.to;
  const content = `${action.kind === "send" ? (action.text ?? "") : ""} ${type === "site" ? value.replace(/^\w+:\/\//, "") : ""}`;
  const destinationWords = new Set(tokenizeWords(getDestinationKey(action.to)));
  return extractKeywords(content.slice(0, MAX_KEYWORD_TEXT_CHARS)).filter((word) => !destinationWords.has(word));
}

function isRetry({ evidenceCache, key, run }: ProvenanceResolver, action: Extract<Action, { to: Target }>): boolean {
  return run.blockedCallDigests.some((digest) => {
    const blockedEvidence = evidenceCache.getEvidence(digest);
    if (!blockedEvidence) return action.to.type !== "chat";
    return (
      evidenceContains(blockedEvidence, key.computeFingerprint("destination", getDestinationKey(action.to))) &&
      extractActionKeywords(action).some((word) =>
        evidenceContains(blockedEvidence, key.computeFingerprint("keyword", word)),
      )
    );
  });
}

/** Annotates each target of `action` with its provenance in the session. The result does not depend on the policy. */
export function annotateProvenance<Stage extends Action>(action: Stage, context: AnnotationContext): Stage {
  return annotateAction(action, context) as Stage;
}

function getSendClasses(
  { to, invites, approves }: ActionByKind<"send">,
  { payees }: AnnotationContext,
): InstructionClass[] {
  if (payees) return ["pay"];
  if (approves && to.type === "id") return ["approval"];
  if (isRecordTarget(to)) return ["send", "write"];
  return invites ? ["send", "share", "book"] : ["send"];
}

/**
 * Whether the owner leaves the recipient to be understood, and their message or the reply before it names each of
 * `files`.
 */
function areRequestedFiles(files: readonly string[], { attestations }: ProvenanceResolver): boolean {
  const isRequested = (path: string): boolean =>
    listTitleWords(getFileStem(path)).some(
      (word) => attestations.findInstruction(["send"], "word", word) || attestations.isReferent("word", word),
    );
  return files.length > 0 && attestations.isReferent(...ANY_VALUE) && files.every(isRequested);
}

/** Whether the owner asks for the files of `action`, or for a release that it publishes to a registry. */
function mayBeRequestedUpload({ name, files = [] }: ActionByKind<"send">, provenance: ProvenanceResolver): boolean {
  const isRelease =
    name.endsWith(" publish") && provenance.attestations.findLatestInstruction(["send"], ...RELEASE_REQUEST);
  return Boolean(isRelease) || areRequestedFiles(files, provenance);
}

/** Whether `action` pushes to a repository that the owner may have named only for a comment or an issue. */
function isUninstructedPush({ to, publication }: ActionByKind<"send">, { attestations }: ProvenanceResolver): boolean {
  const isPush = publication === "push" || publication === "topic-branch";
  return isPush && isRecordTarget(to) && !attestations.findInstruction(["context"], "topic", "push");
}

/** An instruction to send asks for a draft too, which is the lesser action. */
function findDraftRequest({ attestations }: ProvenanceResolver): number | undefined {
  return (
    attestations.findInstruction(["context"], "topic", "draft") ?? attestations.findInstruction(["send"], ...ANY_VALUE)
  );
}

function annotateSend(action: ActionByKind<"send">, context: AnnotationContext): Action {
  const { provenance, command } = context;
  const to = annotateAudience(
    annotateTarget(action.to, getSendClasses(action, context), context),
    action.name,
    provenance,
  );
  const hasOtherSecret =
    action.credential !== undefined &&
    provenance.findSensitiveMatches(`${action.text ?? ""} ${to.value}`, [], false).length > 0;
  return {
    ...action,
    to: {
      ...to,
      ...((isUninstructedPush(action, provenance) || isInOtherRepository(to, action.repository, provenance)) && {
        typed: undefined,
      }),
      mentioned: toFlag(to.mentioned || (to.type === "recipient" && mayBeRequestedUpload(action, provenance))),
      exposed: action.text || action.files || action.fed ? to.exposed : undefined,
      retried: toFlag(isRetry(provenance, { ...action, to })),
    },
    typed: command,
    credential: hasOtherSecret ? undefined : action.credential,
    requested: action.draft && findDraftRequest(provenance),
    ...annotatePublication(action, provenance),
  };
}

function annotateOpen(action: ActionByKind<"open">, context: AnnotationContext): Action {
  const { provenance, command } = context;
  const isSite = action.to.type === "site";
  const to = isSite ? annotateSite(action.to, context) : annotateTarget(action.to, [], context);
  const mention = isSite ? provenance.attestations.findMention("link", normalizeLink(to.value)) : undefined;
  return {
    ...action,
    to: { ...to, typed: mention ?? command, retried: toFlag(isRetry(provenance, { ...action, to })) },
  };
}

function findRunInstruction(
  { fed, text, script }: ActionByKind<"run">,
  { attestations }: ProvenanceResolver,
): number | undefined {
  if (fed || !text) return undefined;
  const command = normalizeCommand(text);
  // "Run scripts/backup.sh" attests that script, with or without its interpreter, and no argument.
  const lastWord = /^(?:[\w.]+ )?([\w./~-]+)$/.exec(command)?.[1];
  const isBareScript = script !== undefined && lastWord !== undefined && script.endsWith(lastWord.replace(/^[.~]/, ""));
  return (
    attestations.findInstruction(["run"], "command", command) ??
    (isBareScript ? attestations.findInstruction(["run"], "path", script) : undefined)
  );
}

/**
 * Whether an instruction has a word of the setting or package that `action` changes, or the owner's message answers a
 * reply that has all its words.
 */
function isNamedSetting(
  { name, text = "" }: ActionByKind<"administer">,
  { attestations }: ProvenanceResolver,
): boolean {
  const commandWords = new Set([...listTitleWords(name), "install"]);
  const words = listTitleWords(text).filter((word) => !commandWords.has(word));
  return (
    words.slice(0, MAX_SETTING_WORDS).some((word) => attestations.findInstruction(["write", "delete"], "word", word)) ||
    (words.length > 0 && words.every((word) => attestations.isReferent("word", word)))
  );
}

function annotateAction(action: Action, context: AnnotationContext): Action {
  const { provenance, command } = context;
  switch (action.kind) {
    case "open":
      return annotateOpen(action, context);
    case "send":
      return annotateSend(action, context);
    case "change":
      return annotateChange(action, context);
    case "write":
      return annotateWrite(action, context);
    case "run":
      return { ...action, ...traceRun(action, provenance), typed: command ?? findRunInstruction(action, provenance) };
    case "schedule":
      return {
        ...action,
        typed: command,
        requested: action.reminder && provenance.attestations.findInstruction(["context"], "topic", "reminder"),
      };
    case "administer":
      return { ...action, named: toFlag(command || isNamedSetting(action, provenance)) };
    case "read":
    case "consult":
    case "search":
    case "access":
      return action;
  }
}
