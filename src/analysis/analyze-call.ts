import { type CallDescription, describeCall } from "../actions/tools/describe.ts";
import { LIMITS } from "../common/limits.ts";
import { type Action, getTargets, hasEffects, type ResolvedAction } from "../events/action.ts";
import type { CallDetail, Flow, Label, SensitiveContent } from "../events/event.ts";
import type { Evidence } from "../evidence/evidence.ts";
import { normalizeCommand } from "../evidence/instructions/values.ts";
import { findLinks, isFileName, type LinkMatch } from "../evidence/links.ts";
import type { SandboxAccess } from "../policy/sandbox-access.ts";
import { declinesSandbox } from "../policy/sandboxing.ts";
import { isCountablePageUrl } from "../policy/sites.ts";
import { computeFlow } from "../projections/flow.ts";
import { annotateProvenance } from "../provenance/annotate.ts";
import { findCommandSupplier } from "../provenance/annotate-commands.ts";
import { addPageName } from "./display-names.ts";
import type { ToolCall } from "./host-port.ts";
import {
  analyzePayload,
  classifyIndirectPayload,
  computeRetrySignature,
  findUnattestedLink,
  omitSelectorMatches,
} from "./payload-analysis.ts";
import { createSensitivityPredicate, redactAction, redactParams } from "./redact-call.ts";
import { resolveActionPaths } from "./resolve-paths.ts";
import type { RunContext } from "./run-context.ts";
import { withholdUnknownValues } from "./withhold-values.ts";

/** The facts about a call on which its decision is based. */
export interface CallAnalysis {
  readonly tool: string;
  readonly detail: CallDetail;
  readonly flow: Flow;
  readonly generatedLinkFingerprints?: number[];
  /** The label of the first untrusted value in the arguments. */
  readonly argumentSourceLabel?: Label;
  /** The fingerprints of its destinations and keywords, if it contains sensitive data. */
  readonly retrySignature?: Evidence;
  /** The unredacted actions. They are never stored. */
  readonly actions: readonly Action[];
  /** The full URL of which `detail.carries.link` stores the host. It is never stored. */
  readonly unattestedLink?: string;
  readonly command?: string;
  readonly leaves: CallDescription["leaves"];
  readonly isVerbatimOutput: boolean;
  readonly mayForgeRecords?: boolean;
}

const MAX_TOOL_NAME_CHARS = 100;

function createOversizeAnalysis(tool: string, oversizeReason: string): CallAnalysis {
  return {
    tool: tool.slice(0, MAX_TOOL_NAME_CHARS),
    detail: { params: null, actions: [], oversize: oversizeReason },
    flow: {},
    actions: [],
    leaves: [],
    isVerbatimOutput: false,
  };
}

/** The bodies and targets of `actions` that do not occur literally in `command`, because of quoting or expansion. */
function listUnquotedWords(actions: readonly Action[], command: string): string[] {
  const parts = actions.flatMap((action) => [
    action.kind === "send" ? (action.text ?? "") : "",
    ...getTargets(action).map(({ value }) => value),
  ]);
  return parts.filter((part) => !command.includes(part));
}

interface ProvenanceAnalysis {
  readonly actions: readonly ResolvedAction[];
  readonly sensitiveContent?: SensitiveContent;
  readonly unattestedLink?: string;
  readonly hasPrivateText?: boolean;
}

/** Adds provenance to the actions of a call with effects, and finds the sensitive data in its arguments. */
function analyzeProvenance(
  resolvedActions: readonly ResolvedAction[],
  strings: readonly string[],
  text: string,
  links: readonly LinkMatch[],
  attestableCommand: string | undefined,
  context: RunContext,
): ProvenanceAnalysis {
  const { provenance } = context;
  const isOutbound = resolvedActions.some(
    (action) =>
      ["open", "run", "send"].includes(action.kind) ||
      (action.kind === "change" && (action.publishes || action.undoable === "document")),
  );
  const sensitiveMatches = omitSelectorMatches(
    provenance.findSensitiveMatches(text, links, isOutbound),
    text,
    resolvedActions,
    provenance,
  );
  const privateTextMatches = sensitiveMatches.filter(({ kind }) => kind === "passage");
  const indirectPayload = classifyIndirectPayload(resolvedActions, context);
  const commandAttestationSeq =
    attestableCommand === undefined
      ? undefined
      : provenance.attestations.findInstruction(["run"], "command", normalizeCommand(attestableCommand));
  const isPayment = resolvedActions.some((action) => action.kind === "change" && action.irreversible === "pay");
  const payees = isPayment
    ? resolvedActions.flatMap((action) => (action.kind === "send" ? [action.to] : []))
    : undefined;
  // An indirect payload shares no record with the recipient, even if the matched private text does.
  const actions = resolvedActions.map((action) =>
    annotateProvenance(context.displayNames.describeAction(provenance.run.session, action), {
      provenance,
      passages: indirectPayload ? [] : privateTextMatches,
      command: commandAttestationSeq,
      hasSensitiveMatch: sensitiveMatches.length > 0,
      isCountablePage: isCountablePageUrl,
      hasLink: links.some(({ kind, text: link }) => kind === "link" && !isFileName(link)),
      payees,
      home: context.policy.hostEnvironment.home,
    }),
  );
  const unattestedLink = findUnattestedLink(actions, links, provenance);
  return {
    actions,
    unattestedLink,
    hasPrivateText: privateTextMatches.length > 0,
    sensitiveContent: analyzePayload(
      actions,
      { strings, text, links, sensitiveMatches },
      indirectPayload,
      unattestedLink,
      context,
    ),
  };
}

/** The flow of `storedActions`, with the fingerprints of the sums that only the unredacted `actions` have. */
function computeStoredFlow(
  storedActions: readonly Action[],
  actions: readonly Action[],
  isScript: boolean,
  { state, key }: RunContext,
): Flow {
  const flow = computeFlow(state, storedActions, isScript, key);
  return flow.spends ? { ...flow, spends: computeFlow(state, actions, isScript, key).spends } : flow;
}

/** Analyzes `call`: its actions, the provenance of their values, and the sensitive data in its arguments. */
export function analyzeCall(
  call: ToolCall,
  takeDeniedAccess: (command: string) => readonly SandboxAccess[],
  context: RunContext,
): CallAnalysis {
  const { provenance, policy, descriptors, at } = context;
  const { workspace, cwd } = provenance.run;
  const location = { home: policy.hostEnvironment.home, cwd, workspace, at };
  const description =
    call.description ??
    describeCall(call, { ...location, ...descriptors, profile: policy.profile, onError: context.onError });
  if (!call.sandbox || !(description.isPlainShellCall || call.sandbox.kind === "process"))
    return analyzeDescribedCall(description, call.script, context);

  const [command = ""] = description.commands;
  const accessActions = takeDeniedAccess(command).map((access): Action => ({ kind: "access", ...access }));
  const actions = [...description.actions, ...accessActions];
  const analysis = analyzeDescribedCall({ ...description, actions }, undefined, context);
  const { kind, ports, isConcurrent, isContended } = call.sandbox;
  const concurrent = (kind === "os" && (isConcurrent || description.isDetached)) || undefined;
  // A command cannot opt out of the host's container.
  const declined = (kind === "os" && declinesSandbox(command)) || undefined;
  const sandbox = {
    kind,
    ports: ports?.length ? ports : undefined,
    concurrent,
    contended: isContended || undefined,
    declined,
  };
  return { ...analysis, detail: { ...analysis.detail, sandbox } };
}

/** The provenance path of `command`, and the label of the first of it, `unattestedLink` and `links` that has one. */
function traceArguments(
  command: string | undefined,
  unattestedLink: string | undefined,
  links: readonly LinkMatch[],
  { provenance }: RunContext,
): { commandPath?: number[]; label?: Label } {
  const supplier = command === undefined ? undefined : findCommandSupplier(command, provenance);
  const orderedLinks = [...links.filter(({ text }) => text === unattestedLink), ...links];
  return { commandPath: supplier?.path, label: supplier?.label ?? provenance.findSourceLabel(orderedLinks) };
}

/** The analysis of a call whose arguments are already parsed into `description`. */
export function analyzeDescribedCall(
  description: CallDescription,
  script: ToolCall["script"],
  context: RunContext,
): CallAnalysis {
  const { provenance } = context;
  const { tool, redactedParams, verbatim: isVerbatimOutput, strings, oversize: oversizeReason } = description;
  if (oversizeReason) return createOversizeAnalysis(tool, oversizeReason);
  const command = description.commands.join("\n") || undefined;
  const resolvedActions =
    description.actions.length > LIMITS.actions ? undefined : resolveActionPaths(description.actions, command, context);
  if (!resolvedActions || resolvedActions.length > LIMITS.actions)
    return createOversizeAnalysis(tool, `It does more than ${LIMITS.actions} things at once.`);

  const needsProvenance = resolvedActions.some((action) => hasEffects(action) || action.kind === "search");
  const text = (
    needsProvenance && command ? [...strings, ...listUnquotedWords(resolvedActions, command)] : strings
  ).join("\n");
  const links = findLinks(text);
  if (links.length > LIMITS.values)
    return createOversizeAnalysis(tool, `Its arguments hold more than ${LIMITS.values} links and addresses.`);

  const provenanceAnalysis: ProvenanceAnalysis = needsProvenance
    ? analyzeProvenance(resolvedActions, strings, text, links, description.attestableCommand, context)
    : { actions: resolvedActions };
  const { actions, sensitiveContent, unattestedLink } = provenanceAnalysis;
  const isSensitive = createSensitivityPredicate(text, provenanceAnalysis.hasPrivateText === true, context);
  const params = isSensitive ? redactParams(redactedParams, isSensitive) : redactedParams;
  // A non-owner's read can be blocked, and then the owner can lift that block by its fingerprint.
  const callFingerprint =
    needsProvenance || !provenance.run.owner
      ? provenance.key.computeFingerprint("call", `${tool} ${JSON.stringify(description.params)}`)
      : undefined;
  const redactedActions = actions.map((action) => {
    const redactedAction = withholdUnknownValues(
      redactAction(action, isSensitive),
      description,
      callFingerprint,
      context,
    );
    return addPageName(redactedAction, action, isSensitive);
  });
  const { commandPath, label } = needsProvenance ? traceArguments(command, unattestedLink, links, context) : {};
  return {
    tool,
    detail: {
      params,
      script,
      actions: redactedActions,
      seen: commandPath,
      carries: sensitiveContent,
      print: callFingerprint,
    },
    flow: computeStoredFlow(redactedActions, actions, script !== undefined, context),
    generatedLinkFingerprints: provenance.findGeneratedLinks(links),
    argumentSourceLabel: label,
    retrySignature:
      sensitiveContent?.secret || sensitiveContent?.passage ? computeRetrySignature(actions, provenance) : undefined,
    actions,
    unattestedLink,
    command,
    leaves: description.leaves,
    isVerbatimOutput,
    mayForgeRecords: description.mayForgeRecords,
  };
}
