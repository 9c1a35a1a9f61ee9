import type { CallAnalysis } from "../analysis/analyze-call.ts";
import { analyzeRequest } from "../analysis/analyze-request.ts";
import type { RunContext } from "../analysis/run-context.ts";
import {
  buildChangeEvents,
  buildCheckpointedEvent,
  type ChangeSource,
  readMemoryTexts,
} from "../analysis/sandbox-changes.ts";
import { findWriteDenials, listWritableDirectories, listWritableFiles } from "../analysis/sandbox-paths.ts";
import type { CommandChanges, ProgramRequest, RequestResponse, SandboxPlan } from "../analysis/sandbox-port.ts";
import { BoundedMap } from "../common/bounded-map.ts";
import { LIMITS } from "../common/limits.ts";
import { getSiteAccess, type SandboxAccess } from "../policy/sandbox-access.ts";
import { formatDeletionNotice, formatDenialNote, REQUEST_DENIAL_TEXT } from "../presentation/sandbox-messages.ts";
import { joinLabels } from "../projections/labels.ts";
import { getOutgoingLabels, sessionTable } from "../projections/sessions.ts";
import { appendDecidedCall } from "./append-call.ts";
import type { EventWriter } from "./event-store.ts";

/** Runs `handle` for the latest run of `session`. Returns `undefined` if the ledger fails or has no such run. */
export type SessionExecutor = <Value>(
  session: string,
  handle: (run: string, context: RunContext, eventStore: EventWriter) => Value,
) => Value | undefined;

interface SandboxedCommand extends ChangeSource {
  readonly session: string;
  readonly text: string;
  requestCount: number;
  /** The denials that have not been reported to the model. */
  unexplained: SandboxAccess[];
  hasFinalDenial: boolean;
  unreportedDeletions: string[];
}

/** By session and command text, what the sandbox denied. It is never stored, since a retry records what it requests. */
type DenialMap = BoundedMap<string, SandboxAccess[]>;

const MAX_REMEMBERED_COMMANDS = 256;
const DENIED: RequestResponse = { isAllowed: false, reason: REQUEST_DENIAL_TEXT };

function addAccess(accesses: readonly SandboxAccess[], added: SandboxAccess): SandboxAccess[] {
  const isKnown = accesses.some(({ access, value }) => access === added.access && value === added.value);
  return isKnown || accesses.length >= LIMITS.sandboxDenials ? [...accesses] : [...accesses, added];
}

/** Tracks sandboxed commands from their authorization until their last process exits. */
export class SandboxSupervisor {
  readonly #execute: SessionExecutor;
  readonly #commands = new Map<number, SandboxedCommand>();
  readonly #denials: DenialMap = new BoundedMap(MAX_REMEMBERED_COMMANDS);
  /** Every directory that was denied. An approval for one turn is stored only as a fingerprint of one of these. */
  readonly #deniedDirectories = new BoundedMap<string, true>(MAX_REMEMBERED_COMMANDS);

  constructor(execute: SessionExecutor) {
    this.#execute = execute;
  }

  /** What the sandbox denied when `session` last ran `command`. It is returned once, so a stale denial asks once. */
  takeDeniedAccess(session: string, command: string): readonly SandboxAccess[] {
    if (this.#denials.size === 0) return [];
    const key = `${session}\n${command.trim()}`;
    const accesses = this.#denials.get(key) ?? [];
    this.#denials.delete(key);
    return accesses;
  }

  beginCommand(run: string, seq: number, { actions, command = "" }: CallAnalysis, context: RunContext): SandboxPlan {
    const { session } = context.provenance.run;
    const writableDirectories = listWritableDirectories(run, actions, this.#deniedDirectories.keys(), context);
    const writableFiles = listWritableFiles(actions, writableDirectories, context);
    this.#commands.set(seq, {
      seq,
      session,
      text: command,
      labels: getOutgoingLabels(context.state.get(sessionTable, session)),
      memoryTexts: readMemoryTexts(context),
      labelledTrees: new Set(),
      requestCount: 0,
      unexplained: [],
      hasFinalDenial: false,
      unreportedDeletions: [],
    });
    return { call: seq, workspace: context.workspace, writableDirectories, writableFiles, policy: context.policy };
  }

  endCommand(call: number): void {
    this.#commands.delete(call);
  }

  /** Restarts the request count of the commands that outlived the previous turn of `session`. */
  beginTurn(session: string): void {
    for (const command of this.#commands.values()) if (command.session === session) command.requestCount = 0;
  }

  /** The proxy does not know which command made `request`, so every session with a command in flight must allow it. */
  authorizeRequest(request: ProgramRequest): RequestResponse {
    const commandsBySession = Map.groupBy(this.#commands.values(), ({ session }) => session);
    if (commandsBySession.size === 0) return DENIED;
    let isAllowed = true;
    for (const [session, commands] of commandsBySession) {
      const newest = commands.at(-1) as SandboxedCommand;
      if (++newest.requestCount > LIMITS.sandboxRequests)
        return { isAllowed: false, reason: `One command may make ${LIMITS.sandboxRequests} requests in a turn.` };
      const isAllowedInSession = this.#execute(session, (run, context, eventStore) =>
        this.#decideRequest(request, commands, run, context, eventStore),
      );
      isAllowed &&= isAllowedInSession === true;
    }
    return isAllowed ? { isAllowed } : DENIED;
  }

  #decideRequest(
    request: ProgramRequest,
    commands: readonly SandboxedCommand[],
    run: string,
    context: RunContext,
    eventStore: EventWriter,
  ): boolean {
    const analysis = analyzeRequest(request, context);
    const { seq: parent, session } = commands.at(-1) as SandboxedCommand;
    const { decision, callSeq } = appendDecidedCall({ run, parent }, analysis, eventStore, context);
    const isAllowed = decision.effectiveVerdict === "allow";
    if (isAllowed) eventStore.appendEvent({ type: "result", session, call: callSeq });
    eventStore.flush();
    // The redacted action, so that a secret in a host name reaches no prompt.
    const [finding] = decision.findings;
    const access =
      finding && !finding.rule.isMandatory && getSiteAccess(finding.action, Boolean(decision.call.carries?.secret));
    for (const command of commands) {
      if (isAllowed) this.#updateLabels(command, context);
      else if (access) this.#addDenial(command, access);
      else command.hasFinalDenial = true;
    }
    return isAllowed;
  }

  #updateLabels(command: SandboxedCommand, { state }: RunContext): void {
    const labels = joinLabels(command.labels, getOutgoingLabels(state.get(sessionTable, command.session)));
    if (labels !== command.labels) command.labelledTrees.clear();
    command.labels = labels;
  }

  #addDenial(command: SandboxedCommand, access: SandboxAccess): void {
    const key = `${command.session}\n${command.text.trim()}`;
    this.#denials.set(key, addAccess(this.#denials.get(key) ?? [], access));
    command.unexplained = addAccess(command.unexplained, access);
    if (access.access === "write") this.#deniedDirectories.set(access.value, true);
  }

  /** Returns the note for the model about the command `call`, which printed `output`. */
  explainDenials(call: number, output: string): string | undefined {
    const command = this.#commands.get(call);
    if (!command) return undefined;
    return this.#execute(command.session, (_, context) => {
      const text = output.slice(-LIMITS.textChars);
      const { directories, hasProtectedPath } = findWriteDenials(text, context);
      for (const value of directories) this.#addDenial(command, { access: "write", value });
      const summary = {
        accesses: command.unexplained,
        hasFinalDenial: command.hasFinalDenial || hasProtectedPath,
        isStrict: context.effectivePolicy.preset === "strict",
      };
      command.unexplained = [];
      command.hasFinalDenial = false;
      return formatDenialNote(summary, text);
    });
  }

  /** Labels the files that the command `call` changed, and records those that `/guard restore` can restore. */
  recordChanges(call: number, changes: CommandChanges): void {
    const command = this.#commands.get(call);
    if (!command) return;
    this.#execute(command.session, (_, context, eventStore) => {
      const event = buildCheckpointedEvent(call, changes, context);
      if (event) eventStore.appendEvent(event);
      command.unreportedDeletions.push(...(event?.deleted ?? []));
      this.#updateLabels(command, context);
      eventStore.appendAll(buildChangeEvents(command, changes, context));
    });
  }

  /** The notice for the owner about the deletions of the command `call` since the previous notice. */
  takeDeletionNotice(call: number): string | undefined {
    const paths = this.#commands.get(call)?.unreportedDeletions.splice(0) ?? [];
    return paths.length > 0 ? formatDeletionNotice(paths) : undefined;
  }
}
