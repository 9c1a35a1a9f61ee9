import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describeCall, type ToolContext } from "../../actions/tools/describe.ts";
import { type Action, getTargets, hasEffects, type Target } from "../../events/action.ts";
import type { CallDetail, RecordedEvent, ReplayedCall } from "../../events/event.ts";
import { REDACTED } from "../../evidence/redaction.ts";
import type { Policy } from "../../policy/policy.ts";
import { computeFlow } from "../../projections/flow.ts";
import { hasOriginClass, isConfidentialityLabel } from "../../projections/labels.ts";
import type { ReadonlyProjections } from "../../projections/projection-store.ts";
import { type Run, runTable } from "../../projections/runs.ts";
import { getEffectiveLabels, sessionTable } from "../../projections/sessions.ts";
import { settingsTable } from "../../projections/settings.ts";
import { annotateProvenance } from "../../provenance/annotate.ts";
import { EvidenceIndexCache } from "../../provenance/evidence-index.ts";
import { ProvenanceResolver } from "../../provenance/provenance-resolver.ts";
import { decodeMessagePack } from "../../storage/encoding.ts";
import type { LedgerReader } from "../../storage/ledger.ts";

/** A recorded call as analyzed under a candidate policy. */
export interface ReanalysisResult {
  readonly call: ReplayedCall;
  /** The reason why no verdict can be computed. */
  readonly unknownReason?: string;
  /** Whether the arguments may contain private content that the original analysis did not search for. */
  readonly hasUnsearchedText?: boolean;
}

type DescriptorTables = Pick<ToolContext, "tools" | "programs">;

/** The differences between two configs that affect call analysis, and not only `decide`. */
interface ConfigDifference {
  readonly paths: boolean;
  readonly tables?: readonly [before: DescriptorTables, after: DescriptorTables] | "lost";
}

const filterByKind = (actions: readonly Action[], kind: Action["kind"]): Action[] =>
  actions.filter((action) => action.kind === kind);
const isOutbound = ({ kind }: Action): boolean => kind === "send" || kind === "open" || kind === "run";
const isNewlyOutbound = (before: readonly Action[], after: readonly Action[]): boolean =>
  !before.some(isOutbound) && after.some(isOutbound);
const readsConfidentialData = ({ origins = [] }: ReplayedCall["flow"]): boolean => origins.some(isConfidentialityLabel);

const WITHHELD_REASON = "a value that it needs was withheld from the ledger";

/** Whether `action` runs a program whose descriptor differs between `tables`, and its next word is not stored. */
function hasWithheldSubcommand(action: Action, tables: readonly DescriptorTables[]): boolean {
  if (action.kind !== "run" || !action.text?.includes(`${action.name} ${REDACTED}`)) return false;
  const [before, after] = tables.map(({ programs }) => programs[action.name.split(" ", 1)[0] ?? ""]);
  return after?.commands !== undefined && !isDeepStrictEqual(before, after);
}

function mapTargets(action: Action, mapTarget: (target: Target) => Target): Action {
  if ("to" in action) return { ...action, to: mapTarget(action.to) };
  return "targets" in action ? { ...action, targets: action.targets.map(mapTarget) } : action;
}

/** Gives a `read` action the privacy class and the trust that its path has under the policy `after`. */
function reclassifyRead(action: Action, before: Policy, after: Policy, { workspace }: Run): Action {
  if (action.kind !== "read") return action;
  const { path } = action;
  const [oldLocation, location] = [before, after].map(({ paths }) => paths.classifyLocation(path, workspace));
  if (location !== oldLocation) action = { ...action, external: location === "external" || undefined };
  const privacy = after.paths.classifyReadPath(action.path, workspace);
  // A symlink's name can make a read more sensitive than its resolved path, so keep the recorded class.
  if (action.privacy && privacy === before.paths.classifyReadPath(action.path, workspace)) return action;
  return { ...action, privacy };
}

/** Applies a candidate policy's descriptors and path classes to calls recorded under another policy. */
export class CallReanalyzer {
  readonly #ledger: LedgerReader;
  readonly #state: ReadonlyProjections;
  readonly #evidenceCache: EvidenceIndexCache;
  readonly #differences = new Map<string, ConfigDifference>();
  /** Session epochs with an evidence blob that has been pruned. */
  readonly #prunedEpochs = new Set<number | undefined>();
  /** Session epochs that read a file as public which the candidate policy classifies as confidential. */
  readonly #exposedEpochs = new Set<number | undefined>();
  #currentEpoch?: number;

  constructor(ledger: LedgerReader, state: ReadonlyProjections) {
    this.#ledger = ledger;
    this.#state = state;
    this.#evidenceCache = new EvidenceIndexCache(state, {
      key: ledger.key,
      getBlob: (digest) => {
        const blob = ledger.getBlob(digest);
        if (!blob) this.#prunedEpochs.add(this.#currentEpoch);
        return blob;
      },
    });
  }

  #compareConfigs({ config: before }: Policy, { config: after }: Policy): ConfigDifference {
    const hasDifference = (...keys: (keyof typeof before)[]): boolean =>
      keys.some((key) => !isDeepStrictEqual(before[key], after[key]));
    let tables: ConfigDifference["tables"];
    if (hasDifference("tools", "programs")) {
      const bytes = this.#ledger.getBlob(this.#state.get(settingsTable)?.policy.descriptors ?? "");
      const builtInTables = bytes && (decodeMessagePack(bytes) as DescriptorTables);
      const mergeWithBuiltIns = (overrides: DescriptorTables): DescriptorTables => ({
        tools: { ...builtInTables?.tools, ...overrides.tools },
        programs: { ...builtInTables?.programs, ...overrides.programs },
      });
      tables = builtInTables ? [mergeWithBuiltIns(before), mergeWithBuiltIns(after)] : "lost";
    }
    return { paths: hasDifference("privatePaths", "credentialPaths", "trustedSources"), tables };
  }

  /**
   * Copies provenance from `recordedActions` to `action`, and resolves it for values that were not recorded. Returns a
   * reason string if that is impossible.
   */
  #restoreProvenance(action: Action, recordedActions: readonly Action[], run: Run): Action | string {
    if (action.kind === "read" || action.kind === "write") {
      const path = posix.normalize(action.path);
      const recordedMatch = recordedActions.find(
        (candidate) => candidate.kind === action.kind && "path" in candidate && candidate.path === path,
      );
      if (
        recordedMatch &&
        (recordedMatch.kind !== "write" || action.kind !== "write" || recordedMatch.how === action.how)
      )
        return recordedMatch;
      if (action.glob || path.includes(REDACTED)) return "the files that it names were not recorded";
      action = { ...action, path };
    }
    if (!hasEffects(action)) return action;
    const commandAttestations = recordedActions.flatMap((recordedAction) =>
      recordedAction.kind !== "write" && "typed" in recordedAction ? [recordedAction.typed] : [],
    );
    const areAllRunsAttested = filterByKind(recordedActions, "run").length <= commandAttestations.length;
    const resolver = new ProvenanceResolver(this.#evidenceCache, run);
    const annotated = annotateProvenance(action, {
      provenance: resolver,
      passages: [],
      home: this.#state.get(settingsTable)?.policy.places.home ?? "",
      command: areAllRunsAttested ? commandAttestations[0] : undefined,
    });
    let unknownReason: string | undefined;
    const restoreTarget = (target: Target): Target => {
      const isSameTarget = ({ type, kind, value }: Target): boolean =>
        type === target.type && value === target.value && (type !== "id" || kind === target.kind);
      const recordedMatch = recordedActions.flatMap(getTargets).find(isSameTarget);
      if (recordedMatch) return recordedMatch;
      if (target.value.includes(REDACTED)) unknownReason = WITHHELD_REASON;
      else if (!target.typed && this.#prunedEpochs.has(this.#currentEpoch))
        unknownReason = "the evidence for its values was dropped";
      return target;
    };
    const restored = mapTargets(annotated, restoreTarget);
    return unknownReason ?? restored;
  }

  /**
   * Replaces the recorded actions of each kind for which the two `tables` yield different actions. Returns `undefined`
   * if no kind differs.
   */
  #redescribeCall(
    call: RecordedEvent<"call">,
    detail: CallDetail,
    tables: readonly DescriptorTables[],
    run: Run,
    home: string,
  ): (Action | string)[] | undefined {
    const invocation = { tool: call.tool, params: detail.params, script: detail.script };
    const environment = { home, cwd: run.cwd, workspace: run.workspace, profile: this.#state.profile };
    const [before = [], after = []] = tables.map(
      (table) => describeCall(invocation, { ...table, ...environment }).actions,
    );
    if (after.some((action) => hasWithheldSubcommand(action, tables))) return [WITHHELD_REASON];
    const hasKindChanged = ({ kind }: Action): boolean =>
      !isDeepStrictEqual(filterByKind(before, kind), filterByKind(after, kind));
    if (!before.some(hasKindChanged) && !after.some(hasKindChanged)) return undefined;
    // Executing a labelled program or config file adds a `run` action that comes from no descriptor.
    const isLabelledScriptRun = (action: Action): boolean =>
      action.kind === "run" &&
      action.script !== undefined &&
      !before.some((original) => original.kind === "run" && original.script !== undefined);
    return [
      ...detail.actions.filter((action) => !hasKindChanged(action) || isLabelledScriptRun(action)),
      ...after
        .filter((action) => hasKindChanged(action) && !(action.kind === "read" && action.steers))
        .map((action) => this.#restoreProvenance(action, detail.actions, run)),
    ];
  }

  /** Requires the projections to be in the state immediately before `call`. */
  reanalyzeCall(call: RecordedEvent<"call">, before: Policy, after: Policy): ReanalysisResult {
    const { detail } = call;
    const run = this.#state.get(runTable, call.run);
    const { paths, tables } = this.#differences.getOrInsertComputed(before.hash, () =>
      this.#compareConfigs(before, after),
    );
    if (!detail || detail.oversize || !run || (!paths && !tables)) return { call };
    if (tables === "lost") return { call, unknownReason: "the descriptors of its time are missing from the ledger" };
    const session = this.#state.get(sessionTable, call.session);
    this.#currentEpoch = session?.epoch;

    const described = tables && this.#redescribeCall(call, detail, tables, run, after.hostEnvironment.home);
    const unknownReason = described?.find((item) => typeof item === "string");
    if (unknownReason) return { call, unknownReason };
    const actions = (described?.filter((item) => typeof item !== "string") ?? detail.actions).map((action) =>
      reclassifyRead(action, before, after, run),
    );
    const flow = computeFlow(this.#state, actions, detail.script !== undefined, this.#ledger.key);
    const hasUnsearchedText =
      this.#exposedEpochs.has(this.#currentEpoch) ||
      (isNewlyOutbound(detail.actions, actions) && hasOriginClass(getEffectiveLabels(session), "private"));
    if (readsConfidentialData(flow) && !readsConfidentialData(call.flow)) this.#exposedEpochs.add(this.#currentEpoch);
    return { call: { ...call, flow, detail: { ...detail, actions } }, hasUnsearchedText };
  }
}
