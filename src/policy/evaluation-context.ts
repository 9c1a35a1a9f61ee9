import { qualifySessionKey } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import { type ActionByKind, isRemoteDirectory, type Target } from "../events/action.ts";
import type { CallFacts, GrantScope, Label, Origin, RecordedEvent, SensitiveContent } from "../events/event.ts";
import { getHost } from "../evidence/links.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { isOpaqueId } from "../evidence/references.ts";
import { listCallsAwaitingApproval } from "../projections/call-lifecycle.ts";
import { getPathLabels } from "../projections/files.ts";
import { getScopeKey, grantTable, isGrantActive } from "../projections/grants.ts";
import { hasOriginClass, type Labels } from "../projections/labels.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { getLatestRun, type Run, runTable, UnknownRunError } from "../projections/runs.ts";
import { getEffectiveLabels, sessionTable } from "../projections/sessions.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";
import { type PathIntegrityClass, pickStricterClass } from "./path-classifier.ts";
import type { EffectivePolicy, Policy } from "./policy.ts";

export type DecisionRequest = Pick<RecordedEvent<"call">, "run" | "at" | "cites"> & { readonly detail: CallFacts };

type SendFacts = Pick<ActionByKind<"send">, "to" | "typed" | "credential" | "files">;

/** The source of a destination's authorization. */
export type DestinationTrust = "owner" | "chat" | "attested" | "granted" | "unattested";

/** The input of the rules: one run at one timestamp, with its labels classified under the policy. */
export class EvaluationContext {
  readonly policy: Policy;
  readonly key: LedgerKey;
  readonly isStrict: boolean;
  readonly runId: string;
  readonly run: Run;
  readonly call: CallFacts;
  readonly sensitiveContent: SensitiveContent;
  /** The likeliest cause of the session's taint, if it is tainted. */
  readonly taint: Label | undefined;
  /** The owner's own messages are private data too. */
  readonly hasPrivateData: boolean;
  readonly hasCredentials: boolean;
  /** `isGranted` has returned true at least once. */
  hasUsedGrant = false;
  readonly #state: ReadonlyProjections;
  readonly #at: number;
  readonly #ownerChat: string | undefined;

  constructor(
    state: ReadonlyProjections,
    effectivePolicy: EffectivePolicy,
    { run: runId, at, detail: call }: DecisionRequest,
    key: LedgerKey,
  ) {
    const run = state.get(runTable, runId);
    if (!run) throw new UnknownRunError(runId);
    const session = state.get(sessionTable, run.session);
    const labels = getEffectiveLabels(session);
    this.#state = state;
    this.#at = at;
    this.#ownerChat = session?.ownerChat;
    this.policy = effectivePolicy.policy;
    this.isStrict = effectivePolicy.preset === "strict";
    this.key = key;
    this.runId = runId;
    this.run = run;
    this.call = call;
    this.sensitiveContent = call.carries ?? {};
    this.taint =
      session?.latestUntrustedLabel && this.policy.isUntrustedOrigin(session.latestUntrustedLabel)
        ? session.latestUntrustedLabel
        : this.#findSessionTaint(labels, session?.overflowOrigins);
    this.hasCredentials = hasOriginClass(labels, "credentials");
    this.hasPrivateData =
      this.hasCredentials || hasOriginClass(labels, "private") || run.owner || Boolean(session?.attestations.length);
  }

  /** `many` stands for `overflowOrigins`, so it is trusted if they all are. */
  #findSessionTaint(labels: Labels, overflowOrigins: readonly Origin[] | undefined): Label | undefined {
    const isOverflowTrusted = overflowOrigins?.every((origin) => !this.policy.isUntrustedOrigin(origin));
    return this.#findUntrustedLabel(isOverflowTrusted ? labels.filter((label) => label.class !== "many") : labels);
  }

  #findUntrustedLabel(labels: Labels): Label | undefined {
    return labels.find((label) => this.policy.isUntrustedOrigin(label));
  }

  /** The untrusted labels of the session, the newest first. */
  listUntrustedLabels(): Labels {
    const labels = getEffectiveLabels(this.#state.get(sessionTable, this.run.session));
    return [...(this.taint ? [this.taint] : []), ...labels.toReversed()].filter((label) =>
      this.policy.isUntrustedOrigin(label),
    );
  }

  /** Whether the session is tainted or a non-owner started the run. */
  get isRestricted(): boolean {
    return this.taint !== undefined || !this.run.owner;
  }

  /** Whether a call in any session is awaiting approval. */
  get hasPendingApproval(): boolean {
    return listCallsAwaitingApproval(this.#state).length > 0;
  }

  /** Whether an active grant covers `scope`. Only a grant for one exact call applies to a non-owner's run. */
  isGranted(scope: GrantScope | undefined): boolean {
    if (!scope || (!this.run.owner && scope.kind !== "once")) return false;
    const isActive = (job?: string): boolean =>
      isGrantActive(this.#state.get(grantTable, getScopeKey({ ...scope, job })), this.#at);
    const granted = isActive() || (this.run.job !== undefined && isActive(this.run.job));
    this.hasUsedGrant ||= granted;
    return granted;
  }

  isOwnerChat(chat: string | undefined): boolean {
    if (chat === undefined || chat === this.run.chat)
      return this.run.isDirectChat || (chat !== undefined && this.policy.isOwner(chat));
    return chat === this.#ownerChat || this.policy.isOwner(chat);
  }

  /** Who reads the replies of `session`, as a call names it. */
  classifyAudience(session: string): "owner" | "others" | "unknown" {
    // A new sub-agent reports to this run.
    if (session === "") return "owner";
    const key = this.#state.get(sessionTable, session)
      ? session
      : qualifySessionKey(this.policy.profile, this.run.session, session);
    const run = getLatestRun(this.#state, key);
    if (!run) return "unknown";
    const hasOtherReaders = run.chat !== undefined && !run.isDirectChat && !this.policy.isOwner(run.chat);
    return hasOtherReaders && key !== this.run.session ? "others" : "owner";
  }

  /** The grant that would let a send reach this target. */
  getGrantScope(to: Target): GrantScope | undefined {
    if (to.type === "recipient")
      return {
        kind: "recipient",
        value: normalizeRecipient(to.value) + (isRemoteDirectory(to.kind) ? ` of ${to.kind}` : ""),
      };
    if (to.type === "id")
      return isOpaqueId(to.value) ? { kind: "recipient", value: `${to.kind} ${to.value}` } : undefined;
    return to.type === "site" ? { kind: to.browser ? "browser" : "post", value: getHost(to.value) } : undefined;
  }

  #isRunChat(recipient: string): boolean {
    const { chat = "" } = this.run;
    return recipient === chat.toLowerCase() || recipient === chat.replace(/^(?:[a-z]+:)+/, "");
  }

  /** Whether the owner asked for an undoable change of this kind, and the turn's limit is not reached. */
  isRequestedChange({ requested }: { requested?: number }): boolean {
    return (
      requested !== undefined && this.run.owner && !this.isStrict && this.run.undoableCount < LIMITS.undoablePerTurn
    );
  }

  /** The grant that binds the credential of `action` to its host. */
  getCredentialScope({ to, credential, files }: SendFacts): GrantScope | undefined {
    return credential === undefined || files || to.type !== "site"
      ? undefined
      : { kind: "credential", value: `${credential} ${getHost(to.value)}` };
  }

  /** Whether the only secret of `action` authenticates it to a host that the config or a grant binds it to. */
  isBoundCredential(action: SendFacts): boolean {
    const scope = this.getCredentialScope(action);
    const { to, credential = "" } = action;
    return scope !== undefined && (this.policy.isCredentialHost(credential, to.value) || this.isGranted(scope));
  }

  #isAttestedDestination({ type, value, typed, wrote, own }: Target): boolean {
    if (type === "recipient") return Boolean(typed) || this.policy.isTrustedRecipient(normalizeRecipient(value));
    // Once content from the site has been read, that content may be what requests the send.
    if (type === "site") return Boolean(typed && !wrote) || this.policy.isTrustedSite(value);
    return type === "id" && this.run.owner && Boolean(typed || own);
  }

  classifyDestination(action: SendFacts): DestinationTrust {
    const { to, typed } = action;
    const value = to.type === "recipient" ? normalizeRecipient(to.value) : undefined;
    if (to.type === "session") return "owner";
    if (to.type === "chat" || (value && this.#isRunChat(value)))
      return this.isOwnerChat(this.run.chat) ? "owner" : "chat";
    if (value !== undefined && this.policy.isOwner(value)) return "owner";
    if (typed || this.#isAttestedDestination(to)) return "attested";
    return this.isGranted(this.getGrantScope(to)) || this.isBoundCredential(action) ? "granted" : "unattested";
  }

  /** The stricter of the integrity classes of the resolved `path` and the unresolved `spelled` path. */
  classifyWritePath({ path, spelled }: { path: string; spelled?: string }): PathIntegrityClass {
    const resolvedClass = this.policy.paths.classifyWritePath(path, this.run.workspace);
    return spelled === undefined
      ? resolvedClass
      : pickStricterClass(resolvedClass, this.policy.paths.classifyWritePath(spelled, this.run.workspace));
  }

  /** The label of untrusted content in what a run would execute. */
  findCodeTaint({ script, project }: { script?: string; project?: string }): Label | undefined {
    return (
      (script ? this.#findUntrustedLabel(getPathLabels(this.#state, script)) : undefined) ??
      (project ? this.#findUntrustedLabel(getPathLabels(this.#state, project, "code")) : undefined)
    );
  }
}
