import { listAddresses } from "../../evidence/contacts.ts";
import { readsService } from "../description.ts";
import type { ShellCall } from "./analysis-state.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import type { Behaviour } from "./descriptor.ts";
import { isPlainPath } from "./file-actions.ts";
import {
  type AbstractValue,
  createDescendantGlob,
  createLiteralValue,
  NUMERIC_VALUE,
  OPAQUE_STREAM,
  type Stream,
} from "./value.ts";

/** Matches a `date` format whose output is one word that contains no slash and cannot be a flag. */
const DATE_FORMAT_PATTERN = /^\+%[FYymdHMSsjV](?:%[FYymdHMSsjV]|[\w-])*$/;

const DAY_FORMAT_PATTERN = /^\+(%[FYymd](?:%[FYymd]|[_-])*)$/;

function formatDay(format: string, date: Date): string {
  const [year, month, day] = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((part) =>
    String(part).padStart(2, "0"),
  );
  const fields: Record<string, string | undefined> = {
    F: `${year}-${month}-${day}`,
    Y: year,
    y: year?.slice(2),
    m: month,
    d: day,
  };
  return format.replace(/%(.)/g, (_, field: string) => fields[field] ?? "");
}

/** Whether the program outputs the content of an external source. */
function isExternalRead({ does }: Behaviour): boolean {
  return does === "account" || does === "contacts" || does === "web" || does === "personal";
}

function hasVerbatimOutput({ behaviour, grammar }: ParsedInvocation): boolean {
  const { prints: outputKind } = behaviour;
  if (outputKind) return outputKind === "lines" || outputKind === "cuts";
  return isExternalRead(behaviour) && !grammar.roles.has("remote");
}

/** Whether `invocation` can output a table's row or an address that is not in its source. An error or a prefix repeats an argument. */
function mayAlterRecords(invocation: ParsedInvocation, { args, scope }: ShellCall): boolean {
  const { prints, does } = invocation.behaviour;
  const readsContacts = prints === "lines" || does === "contacts";
  const accounts = getValuesByRole(invocation, "account").map(({ text }) => text);
  const isRecord = ({ kind, text }: AbstractValue): boolean =>
    kind === "unknown" ||
    /[\t\n]|\/\.\.\//.test(text) ||
    (readsContacts && !accounts.includes(text) && listAddresses(text).length > 0);
  // A record may have several lines, so a selection of lines can join the id of one to the title of another.
  const selectsLines =
    prints === "lines" && !["head", "cat"].includes(invocation.name) && scope.analysis.actions.some(readsService);
  return prints === "cuts" || selectsLines || args.some(isRecord);
}

/** Returns the standard output of a recognized program, and updates `analysis.isVerbatimOutput`. */
export function inferOutput(invocation: ParsedInvocation, call: ShellCall): Stream {
  const { args, scope } = call;
  const { name, behaviour, outputLineValue } = invocation;
  scope.analysis.isVerbatimOutput &&= hasVerbatimOutput(invocation);
  scope.analysis.mayAlterRecords ||= mayAlterRecords(invocation, call);
  if (outputLineValue) return { hasData: true, value: outputLineValue };
  if (name === "ls" && args.every(isLocalListingArgument)) return { hasData: true, value: createDescendantGlob(".") };
  if (behaviour.prints === "paths") return inferPathOutput(invocation);
  const dateValue = name === "date" ? inferDateValue(call) : undefined;
  if (dateValue) return { hasData: true, value: dateValue };
  // When it counts standard input, `wc` outputs only a number.
  if (name === "wc" && args.length === 1 && /^-[lcw]$/.test(args[0]?.text ?? ""))
    return { hasData: true, value: { ...NUMERIC_VALUE, mayBeEmpty: true } };
  return inferFilterOutput(invocation, call);
}

/** With only such arguments, every line that `ls` outputs resolves to a path below the working directory. */
function isLocalListingArgument({ kind, text }: AbstractValue): boolean {
  return kind !== "unknown" && /^(?:-[1trS]+|[\w*][\w.*/-]*)$/.test(text) && !text.includes("..");
}

function inferPathOutput(invocation: ParsedInvocation): Stream {
  const [root, ...otherRoots] = getValuesByRole(invocation, "list", "tree", "read");
  const hasSingleKnownRoot =
    root?.kind === "literal" && otherRoots.length === 0 && isPlainPath(root) && !root.text.includes("..");
  return hasSingleKnownRoot ? { hasData: true, value: createDescendantGlob(root.text) } : OPAQUE_STREAM;
}

/** Returns the output of `date`: a literal for the current day, a glob for other simple formats, or else undefined. */
function inferDateValue({ args, state, scope }: ShellCall): AbstractValue | undefined {
  const { timestamp } = scope.analysis;
  const dayFormat =
    args.length === 1 && !state.variables.has("TZ") ? DAY_FORMAT_PATTERN.exec(args[0]?.text ?? "")?.[1] : undefined;
  if (dayFormat && timestamp !== undefined) return createLiteralValue(formatDay(dayFormat, new Date(timestamp)));
  if (!args.some(({ text }) => DATE_FORMAT_PATTERN.test(text))) return undefined;
  return {
    ...NUMERIC_VALUE,
    mayBeEmpty: true,
    isNumeric: args.some(({ text }) => /^\+(?:%[YymdHMSsjV])+$/.test(text)),
  };
}

/** Propagates the known content of standard input through a program that reads nothing else. */
function inferFilterOutput(invocation: ParsedInvocation, { args, scope: { input } }: ShellCall): Stream {
  const { name, behaviour } = invocation;
  const readsOnlyInput = getValuesByRole(invocation, "read", "tree", "url", "pathspec").every(
    ({ text }) => text === "-",
  );
  if (!readsOnlyInput || !input.hasData) return OPAQUE_STREAM;
  const preservesPaths =
    behaviour.prints === "lines" && !isExternalRead(behaviour) && input.value?.kind === "pattern" && !behaviour.deep;
  return {
    hasData: true,
    text: input.text,
    isComplete: input.isComplete && name === "cat" && args.length === 0,
    value: preservesPaths ? input.value : undefined,
  };
}
