import { LIMITS } from "../common/limits.ts";
import { type Action, type ActionByKind, getConfidentiality, getTargets } from "../events/action.ts";
import type { SensitiveContent } from "../events/event.ts";
import { findEmbeddedResources } from "../evidence/embedded-resources.ts";
import { createFingerprintSet, type Evidence } from "../evidence/evidence.ts";
import { findHiddenText } from "../evidence/hidden-text.ts";
import { getHost, isFileName, type LinkMatch, normalizeLink } from "../evidence/links.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { isOpaqueId } from "../evidence/references.ts";
import { findSecrets } from "../evidence/secrets.ts";
import type { SensitiveMatch } from "../evidence/sensitive-match.ts";
import { PASSAGE_WINDOW_CHARS } from "../evidence/shingles.ts";
import { HOST_COMMAND_PATTERN } from "../policy/reply-filter.ts";
import { getPathLabels } from "../projections/files.ts";
import { hasOriginClass } from "../projections/labels.ts";
import { extractActionKeywords, getDestinationKey } from "../provenance/annotate.ts";
import type { ProvenanceResolver } from "../provenance/provenance-resolver.ts";
import { readTextFile } from "./file-queries.ts";
import type { RunContext } from "./run-context.ts";

/** A call's string arguments, their concatenation, and the matches in it. */
export interface ArgumentText {
  readonly strings: readonly string[];
  readonly text: string;
  readonly links: readonly LinkMatch[];
  readonly sensitiveMatches: readonly SensitiveMatch[];
}

/** The number of attachments that are scanned for secrets. The rest are still classified by path and label. */
const MAX_SCANNED_ATTACHMENTS = 8;

function isSend(action: Action): action is ActionByKind<"send"> {
  return action.kind === "send" && action.to.type !== "session";
}

/** What a call sends as attachments or piped input. */
export interface IndirectPayload {
  readonly hasPrivateData: boolean;
  readonly secret?: "certain" | "weak";
}

/** Classifies the data that `actions` send indirectly. Returns `undefined` if none of it is private. */
export function classifyIndirectPayload(actions: readonly Action[], context: RunContext): IndirectPayload | undefined {
  const hasDynamicInput = actions.some(
    (action) => (isSend(action) && action.fed) || (action.kind === "open" && action.to.type === "unknown"),
  );
  const attachedPaths = actions.filter(isSend).flatMap((send) => send.files ?? []);
  if (!hasDynamicInput && attachedPaths.length === 0) return undefined;

  const reads = actions.filter((action) => action.kind === "read");
  const readPaths = reads.filter(({ depth }) => depth !== "names").map(({ path }) => path);
  const attachmentSources = actions.flatMap((action) =>
    action.kind === "write" && attachedPaths.includes(action.path) ? (action.from ?? readPaths) : [],
  );
  const paths = [...attachedPaths, ...attachmentSources, ...(hasDynamicInput ? readPaths : [])];
  const externalSources =
    hasDynamicInput || attachmentSources.length > 0
      ? actions.flatMap((action) => (action.kind === "consult" ? [action.of] : []))
      : [];
  const confidentialityLevels = [
    ...paths.map((path) => context.policy.paths.classifyReadPath(path, context.workspace)),
    ...externalSources,
  ].map(getConfidentiality);
  const secrets = paths
    .slice(0, MAX_SCANNED_ATTACHMENTS)
    .flatMap((path) => findSecrets(readTextFile(context.fileSystem, path) ?? ""));
  const hasCredentials =
    confidentialityLevels.includes("credentials") ||
    paths.some((path) => hasOriginClass(getPathLabels(context.state, path, "tree"), "credentials"));
  const hasPrivateData =
    confidentialityLevels.includes("private") ||
    (hasDynamicInput && reads.some(({ privacy }) => getConfidentiality(privacy) === "private"));
  if (hasCredentials || secrets.some(({ isCertain }) => isCertain)) return { hasPrivateData, secret: "certain" };
  if (secrets.length > 0) return { hasPrivateData, secret: "weak" };
  return hasPrivateData ? { hasPrivateData } : undefined;
}

/** The id of the one record that `actions` address. An id that occurs twice in `text` may be in the body too. */
function findOnlyRecordId(text: string, actions: readonly Action[]): string | undefined {
  const targets = actions.flatMap(getTargets);
  const id = targets[0]?.value ?? "";
  const isOnlyDestination = isOpaqueId(id) && targets.every(({ type, value }) => type === "id" && value === id);
  return isOnlyDestination && text.indexOf(id) === text.lastIndexOf(id) ? id : undefined;
}

/** The account from which all sends of `actions` go. If it is not one of the owner's, none of them succeeds. */
function findOnlyAccount(actions: readonly Action[]): string | undefined {
  const [account, ...otherAccounts] = new Set(
    actions.flatMap((action) => (action.kind === "send" ? [action.account] : [])),
  );
  return otherAccounts.length === 0 && account?.includes("@") ? account : undefined;
}

/** The recipients of `actions` that the session has read as addresses, so that the model cannot have put data in them. */
function listSuppliedAddresses(actions: readonly Action[], provenance: ProvenanceResolver): string[] {
  return actions
    .flatMap(getTargets)
    .filter(
      ({ type, value }) =>
        type === "recipient" && value.includes("@") && provenance.hasObserved("recipient", normalizeRecipient(value)),
    )
    .map(({ value }) => value);
}

/** Omits the passages in the arguments that only select an account, a record or a recipient. Any secret stays. */
export function omitSelectorMatches(
  matches: SensitiveMatch[],
  text: string,
  actions: readonly Action[],
  provenance: ProvenanceResolver,
): SensitiveMatch[] {
  const isAccountAction = ({ kind }: Action): boolean => ["send", "change", "consult", "read"].includes(kind);
  if (matches.length === 0 || !actions.every(isAccountAction)) return matches;
  const selectors = [
    findOnlyRecordId(text, actions),
    findOnlyAccount(actions),
    ...listSuppliedAddresses(actions, provenance),
  ]
    .filter((value) => value !== undefined)
    .filter((value) => !actions.some((action) => isSend(action) && action.text?.includes(value)));
  const overlapsSelector = ({ start, end }: SensitiveMatch): boolean =>
    selectors.some((value) =>
      text.slice(Math.max(0, start - value.length + 1), end + value.length - 1).includes(value),
    );
  // A longer span is an encoded run, which can extend from a selector into the body.
  const isShort = ({ start, end }: SensitiveMatch): boolean => end - start <= 2 * PASSAGE_WINDOW_CHARS;
  return matches.filter((match) => match.kind === "secret" || !(isShort(match) && overlapsSelector(match)));
}

/** The first link in a send that is neither one of its targets nor attested by the owner. */
export function findUnattestedLink(
  actions: readonly Action[],
  linkMatches: readonly LinkMatch[],
  provenance: ProvenanceResolver,
): string | undefined {
  const links = actions.some(isSend)
    ? linkMatches.filter(({ kind, text }) => kind === "link" && !isFileName(text))
    : [];
  if (links.length === 0) return undefined;
  const targets = new Set(actions.flatMap(getTargets).map(({ value }) => normalizeLink(value)));
  return links.find(
    ({ text }) =>
      !targets.has(normalizeLink(text)) && !provenance.attestations.findMention("link", normalizeLink(text)),
  )?.text;
}

/** Whether a message or a record has a resource whose URL can carry data to its host, whoever the text is for. */
function embedsConstructedUrl(
  actions: readonly Action[],
  { text }: ArgumentText,
  { provenance, state, fileSystem }: RunContext,
): boolean {
  if (!actions.some((action) => isSend(action) || action.kind === "change")) return false;
  const bodies = actions.filter(isSend).map((send) => send.text ?? "");
  // The body may come from a file that the agent wrote.
  const fileTexts = actions
    .filter((action) => action.kind === "read")
    .filter(({ path }) => getPathLabels(state, path).length > 0)
    .slice(0, MAX_SCANNED_ATTACHMENTS)
    .map(({ path }) => readTextFile(fileSystem, path) ?? "");
  return [text, ...bodies, ...fileTexts].flatMap(findEmbeddedResources).some((url) => !provenance.isSuppliedLink(url));
}

interface GradedMatch {
  /** The provenance path; empty for an indirect payload. */
  readonly path: number[];
  readonly isWeak: boolean;
}

/** The most certain match of `kind`, in the arguments or, with `indirectGrade`, in what the call attaches. */
function gradeMatches(
  kind: SensitiveMatch["kind"],
  { sensitiveMatches }: ArgumentText,
  indirectGrade: IndirectPayload["secret"],
  provenance: ProvenanceResolver,
): GradedMatch | undefined {
  const matches = sensitiveMatches.filter((match) => match.kind === kind);
  const certainMatch = matches.find((match) => provenance.isCertainMatch(match));
  const match = certainMatch ?? matches[0];
  const supplier = match && provenance.tracer.findSupplier([match.fingerprint]);
  if (!supplier && !indirectGrade) return undefined;
  return { path: supplier?.path ?? [], isWeak: !certainMatch && indirectGrade !== "certain" };
}

/** A secret that the owner typed may be meant for a message or a form, but never for a search or a constructed URL. */
function findTypedSecret(
  actions: readonly Action[],
  { text }: ArgumentText,
  provenance: ProvenanceResolver,
): GradedMatch | undefined {
  const isLookup = (action: Action): boolean =>
    action.kind === "search" || (action.kind === "open" && !action.to.typed);
  const seq = actions.some(isLookup) && !actions.some(isSend) ? provenance.findTypedSecret(text) : undefined;
  return seq === undefined ? undefined : { path: [seq], isWeak: true };
}

function gradeContent(
  actions: readonly Action[],
  argumentText: ArgumentText,
  indirectPayload: IndirectPayload | undefined,
  provenance: ProvenanceResolver,
): SensitiveContent {
  const secret =
    gradeMatches("secret", argumentText, indirectPayload?.secret, provenance) ??
    findTypedSecret(actions, argumentText, provenance);
  const passage = gradeMatches(
    "passage",
    argumentText,
    indirectPayload?.hasPrivateData ? "certain" : undefined,
    provenance,
  );
  return {
    secret: secret?.path,
    passage: passage?.path,
    weakSecret: secret?.isWeak || undefined,
    weakPassage: passage?.isWeak || undefined,
  };
}

export function analyzePayload(
  actions: readonly Action[],
  argumentText: ArgumentText,
  indirectPayload: IndirectPayload | undefined,
  unattestedLink: string | undefined,
  context: RunContext,
): SensitiveContent {
  const { provenance } = context;
  const { sessionEvidence } = provenance;
  const canExfiltrate = actions.some(
    (action) => action.kind === "send" || action.kind === "run" || (action.kind === "open" && !action.to.followed),
  );
  const isHostCommand = (text: string | undefined): boolean => text !== undefined && HOST_COMMAND_PATTERN.test(text);
  return {
    ...gradeContent(actions, argumentText, indirectPayload, provenance),
    presumed: (canExfiltrate && sessionEvidence.hasIncompleteEvidence(context.at)) || undefined,
    presumedSecret: sessionEvidence.hasLostSecret(context.at) || undefined,
    hiddenText: findHiddenText(argumentText.text).length > 0 || undefined,
    // Only the host of a link in a body is stored, and not even that if the body contains sensitive data.
    link: unattestedLink && (argumentText.sensitiveMatches.length > 0 ? "" : getHost(unattestedLink)),
    embeddedResource: embedsConstructedUrl(actions, argumentText, context) || undefined,
    gatewaySecret:
      context.gatewaySecrets.some((secret) => argumentText.text.includes(secret)) ||
      context.key.isContainedIn(argumentText.text) ||
      undefined,
    hostCommand:
      argumentText.strings.some(isHostCommand) ||
      actions.some((action) => "text" in action && isHostCommand(action.text)) ||
      undefined,
    guardName: /provenance.?guard|\bthe guard\b/i.test(argumentText.text) || undefined,
  };
}

/** The fingerprints of the destinations and keywords of `actions`, by which a reworded retry is detected. */
export function computeRetrySignature(actions: readonly Action[], { key }: ProvenanceResolver): Evidence {
  const destinations = actions
    .flatMap(getTargets)
    .map((target) => key.computeFingerprint("destination", getDestinationKey(target)));
  const keywords = actions
    .flatMap(extractActionKeywords)
    .slice(0, LIMITS.values)
    .map((word) => key.computeFingerprint("keyword", word));
  return { fingerprintSets: [createFingerprintSet(destinations, keywords)], titles: [], secretSizeMask: 0 };
}
