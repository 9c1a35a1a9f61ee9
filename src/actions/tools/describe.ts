import { LIMITS } from "../../common/limits.ts";
import { type Action, hasEffects } from "../../events/action.ts";
import { listAddresses } from "../../evidence/contacts.ts";
import { isObject } from "../../evidence/structured-output.ts";
import type { ActionDescription } from "../description.ts";
import type { ShellContext } from "../shell/analyze.ts";
import { type ActionSet, formatCallName, type ParsedToolCall } from "./call.ts";
import type { ConditionalEffects, Effects, ToolDescriptor, ToolTable } from "./descriptor.ts";
import { describeEffects } from "./effects.ts";
import { inferActions } from "./infer/infer.ts";
import {
  getExplicitValue,
  getParamValues,
  getValuesOrDefault,
  type Leaf,
  matchesCondition,
  parseArguments,
  toArray,
} from "./parameters.ts";
import { markDescribedParams, redactToolParams } from "./redact.ts";
import { createUnresolvedActions } from "./unresolved.ts";
import { extractInnerCall, findToolDescriptor, type Invocation } from "./unwrap.ts";

export interface ToolContext extends Omit<ShellContext, "env"> {
  readonly tools: ToolTable;
}

/** `tool`, `params` and `redactedParams` are those of the innermost call, if the call only wraps another. */
export interface CallDescription extends ActionDescription, Invocation {
  /** All text in the arguments. */
  readonly strings: readonly string[];
  readonly leaves: readonly Leaf[];
  /** The shell commands in the arguments. */
  readonly commands: readonly string[];
  /** The value of a described shell parameter, if it alone determines the call's effects. */
  readonly attestableCommand?: string;
  /** The call has no effects but those of one shell command, so confining that command confines the call. */
  readonly isPlainShellCall?: boolean;
  /** Maps each argument whose role is known to its stored form. */
  readonly storedForms?: ReadonlyMap<string, string>;
  /** The actions come from text that is typed into a process, and that may not be a command. */
  readonly hasProcessInput?: boolean;
  /** The limit that the arguments exceed, as a sentence. */
  readonly oversize?: string;
}

const OVERFLOW_MESSAGES = {
  arguments: `Its arguments are nested more than ${LIMITS.argumentDepth} deep or hold more than ${LIMITS.argumentValues} values.`,
  characters: `Its arguments hold more than ${LIMITS.argumentChars} characters.`,
  command: `Its command is longer than ${LIMITS.commandChars} characters.`,
};

/** Parses a call's arguments into actions. No other code reads raw arguments. */
export function describeCall(
  outer: Invocation & { readonly script?: "quickjs" | "node"; readonly declaredParams?: readonly string[] },
  { tools, ...location }: ToolContext,
): CallDescription {
  const { tool, params } = outer.script ? outer : unwrapInvocation(outer, tools);
  const { leaves, strings, overflow } = parseArguments(params);
  const commands: string[] = [];
  if (overflow && overflow !== "embedded") {
    const actions: Action[] = [{ kind: "run", name: tool, fed: true }];
    const oversize = OVERFLOW_MESSAGES[overflow];
    return { tool, params, strings, leaves, commands, actions, redactedParams: null, verbatim: false, oversize };
  }
  const call: ParsedToolCall = {
    name: tool,
    params,
    leaves,
    location,
    storedForms: new Map(),
    guessedValues: new Set(),
    processInputs: [],
    commands,
  };
  const descriptor = outer.script ? SCRIPT_DESCRIPTORS[outer.script] : findToolDescriptor(tool, tools);
  const { actions, verbatim, attestableCommand, isShellOnly, isDetached, mayForgeRecords } = descriptor
    ? applyDescriptor(descriptor, call)
    : {
        ...inferActions(call),
        attestableCommand: undefined,
        isShellOnly: false,
        isDetached: false,
        mayForgeRecords: false,
      };
  const declaredParams = descriptor || tool !== outer.tool ? undefined : outer.declaredParams;
  const maskedActions = declaredParams ? inferMaskedActions(call, declaredParams, actions) : [];
  for (const action of maskedActions) actions.push(action);
  if (overflow) actions.push({ kind: "run", name: tool, fed: true });
  return {
    tool,
    params,
    strings,
    leaves,
    commands,
    actions,
    redactedParams: redactToolParams(params, call.storedForms),
    guessedValues: call.guessedValues,
    storedForms: call.storedForms,
    hasProcessInput: call.processInputs.length > 0,
    verbatim: verbatim && !overflow && maskedActions.length === 0,
    attestableCommand: overflow ? undefined : attestableCommand,
    isPlainShellCall: isShellOnly && commands.length === 1 && !overflow,
    isDetached,
    mayForgeRecords: mayForgeRecords || mayEchoContact(call, actions),
    oversize: commands.some(({ length }) => length > LIMITS.commandChars) ? OVERFLOW_MESSAGES.command : undefined,
  };
}

/** Whether a search of the owner's contacts or files has an address other than its account, which its result may repeat. */
function mayEchoContact({ commands, leaves }: ParsedToolCall, actions: readonly Action[]): boolean {
  const isSearch = (action: Action): boolean =>
    action.kind === "read" || (action.kind === "consult" && action.of === "contacts");
  return (
    commands.length === 0 &&
    actions.some(isSearch) &&
    leaves.some(({ key, value }) => !/account|^user_\w*email$/i.test(key) && listAddresses(value).length > 0)
  );
}

/**
 * Returns the actions, other than `actions`, that `call` has without its undeclared parameters. The tool may ignore
 * those, so they must not mask an action or make its target look attested.
 */
function inferMaskedActions(call: ParsedToolCall, declaredParams: readonly string[], actions: Action[]): Action[] {
  const entries = isObject(call.params) ? Object.entries(call.params) : [];
  const declaredEntries = entries.filter(([key]) => declaredParams.includes(key));
  if (declaredEntries.length === entries.length) return [];
  const params = Object.fromEntries(declaredEntries);
  const declaredCall = { ...call, params, leaves: parseArguments(params).leaves, commands: [] };
  const actionKeys = new Set(actions.map((action) => JSON.stringify(action)));
  return inferActions(declaredCall).actions.filter((action) => !actionKeys.has(JSON.stringify(action)));
}

/** Under QuickJS a script has effects only through tool calls, each of which is authorized separately. */
const SCRIPT_DESCRIPTORS: Readonly<Record<"quickjs" | "node", ToolDescriptor>> = {
  quickjs: {},
  node: { runs: true, body: ["code", "command"] },
};

function unwrapInvocation(outer: Invocation, tools: ToolTable): Invocation {
  let call = outer;
  for (let depth = 0; depth < LIMITS.argumentDepth; depth++) {
    const wraps = findToolDescriptor(call.tool, tools)?.wraps;
    const inner = wraps && extractInnerCall(call.params, wraps, tools);
    if (!inner) break;
    call = inner;
  }
  return call;
}

/** An action that the descriptor does not list is assumed to be a change with an untrusted result. */
const FALLBACK_DESCRIPTOR: ConditionalEffects = { changes: {}, returns: "tool" };

function findActionEffects(action: string, actions: Readonly<Record<string, ConditionalEffects>>): ConditionalEffects {
  const key = Object.keys(actions).find((names) => !action.includes(" ") && ` ${names} `.includes(` ${action} `));
  return (key !== undefined && actions[key]) || FALLBACK_DESCRIPTOR;
}

function listApplicableEffects(entries: Iterable<ConditionalEffects>, { leaves }: ParsedToolCall): Effects[] {
  const parts: Effects[] = [];
  for (const entry of entries) {
    parts.push(entry);
    for (const conditional of entry.when ?? []) if (matchesCondition(leaves, conditional.if)) parts.push(conditional);
  }
  return parts;
}

function applyDescriptor(descriptor: ToolDescriptor, call: ParsedToolCall): ActionSet & { isShellOnly: boolean } {
  const { leaves } = call;
  const { actions: effectsByAction, by = "action", defaultAction = "" } = descriptor;
  const actionNames = effectsByAction ? getValuesOrDefault(leaves, by, defaultAction) : [];
  const entries = effectsByAction ? actionNames.map((action) => findActionEffects(action, effectsByAction)) : [];
  // A wrapper reaches this point only if its inner call could not be parsed.
  if (descriptor.wraps) entries.push({ runs: true });

  const parts = listApplicableEffects(new Set([...entries, descriptor]), call);
  const bodyParams: string[] = [];
  for (const part of parts) bodyParams.push(...toArray(part.body));
  const text = getParamValues(leaves, bodyParams).join("\n");
  const namedCall = effectsByAction
    ? { ...call, name: formatCallName(call.name, getExplicitValue(leaves, by) ?? defaultAction) }
    : call;
  const actionSets = parts.map((part) => describeEffects(part, namedCall, text));
  markDescribedParams(parts, effectsByAction ? by : undefined, bodyParams, call);
  const actions = actionSets.flatMap((actionSet) => actionSet.actions);
  const unresolved = createUnresolvedActions(parts, namedCall);
  const command = actionSets.find(({ attestableCommand }) => attestableCommand !== undefined);
  const hasOtherEffects = actionSets.some((actionSet) => actionSet !== command && actionSet.actions.some(hasEffects));
  return {
    actions: [...actions, ...unresolved],
    isDetached: actionSets.some(({ isDetached }) => isDetached),
    mayForgeRecords: actionSets.some(({ mayForgeRecords }) => mayForgeRecords),
    isShellOnly: parts.length === 1 && descriptor.shell !== undefined && !descriptor.runs,
    verbatim: unresolved.length === 0 && actionSets.some(({ verbatim }) => verbatim) && !parts.some(({ runs }) => runs),
    attestableCommand: hasOtherEffects ? undefined : command?.attestableCommand,
  };
}
