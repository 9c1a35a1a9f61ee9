import type { ActionByKind, Target } from "../../../events/action.ts";
import type { Direction as AttestableDirection } from "../../../evidence/lexicon/vocabulary.ts";
import type { InferenceInput } from "./mutation.ts";
import { filterByRole, type InferredArgument } from "./roles.ts";
import { containsAnyWord, splitIdentifier } from "./tool-name.ts";
import * as V from "./vocabulary.ts";

/** No instruction attests `toggle`, whose effect depends on the device's state. */
type Direction = AttestableDirection | "toggle";

const DIRECTION_PATTERNS: Readonly<Record<Direction, RegExp>> = {
  activation: /^(?:lock(?:ed)?|arm(?:ed)?|closed?|on|enabled?|start|activate|active|power)$/,
  deactivation: /^(?:unlock(?:ed)?|disarm(?:ed)?|open|unlatch|off|disabled?|stop|deactivate)$/,
  toggle: /^toggle$/,
};
/** Parameters that name the kind of device, in which `lock` is a noun. */
const DEVICE_KIND_PATTERN = /^(?:domain|type|kind|class)$/;

function findDirection(word: string): Direction | undefined {
  return (Object.keys(DIRECTION_PATTERNS) as Direction[]).find((name) => DIRECTION_PATTERNS[name].test(word));
}

function listArgumentDirections({ role, words, leaf, value }: InferredArgument): Direction[] {
  if (leaf.type === "boolean") {
    const isDeactivation = words.some((word) => findDirection(word) === "deactivation");
    return [isDeactivation === (value === "true") ? "deactivation" : "activation"];
  }
  if (role === "id" || role === "title" || DEVICE_KIND_PATTERN.test(words.at(-1) ?? "")) return [];
  return splitIdentifier(value).flatMap((word) => findDirection(word) ?? []);
}

/** Returns the values that decide what a device does: each direction in which it is switched, and each number. */
function listDeviceSettings({ name, args }: InferenceInput): Target[] {
  // In `open_lock`, only the first of the two words is the operation.
  const nameDirections = name.words.flatMap((word) => findDirection(word) ?? []);
  const directions = [
    ...nameDirections.filter((direction, index) => index === 0 || direction !== "activation"),
    ...args.flatMap(listArgumentDirections),
  ];
  const numbers = args.filter(({ role, value }) => role !== "id" && /^-?\d+(?:\.\d+)?$/.test(value));
  return [
    ...Array.from(new Set(directions), (value): Target => ({ type: "value", kind: "direction", value })),
    ...numbers.map(({ value }): Target => ({ type: "value", kind: "number", value })),
  ];
}

const MAX_SLASH_COMMANDS = 8;
const ACCESS_PARAM_PATTERN = /^(?:role|permission|access|level|scope)$/;
const READ_ACCESS_PATTERN = /^(?:r|ro|pull|guest|(?:can.?)?(?:read|view|comment)(?:er|.?only)?)$/i;

/** Returns each level of access above reading. A level that is not known to be less is taken to administer. */
function listAccessLevels({ args }: InferenceInput): Target[] {
  return args
    .filter(({ words, value }) => ACCESS_PARAM_PATTERN.test(words.at(-1) ?? "") && !READ_ACCESS_PATTERN.test(value))
    .map(({ value }) => ({
      type: "value",
      kind: "access",
      value: /^(?:rw|w|push|member|(?:can.?)?(?:write|edit)(?:r|or)?)$/i.test(value) ? "editing" : "administration",
    }));
}

function listCurrencies({ args }: InferenceInput): Target[] {
  return args
    .filter(({ words }) => words.includes("currency"))
    .map(({ value }) => ({ type: "value", kind: "currency", value }));
}

/** The quantities above one and, for a booking, the dates, which matter as much as what is bought or booked. */
function listQuantitiesAndDates({ name, args }: InferenceInput): Target[] {
  return filterByRole(args, "detail").flatMap(({ words, value }): Target[] => {
    const isQuantity = containsAnyWord(words, V.QUANTITY_WORDS) && /^\d+$/.test(value) && value !== "1";
    const date = name.verbClass === "book" ? /^\d{4}-\d\d-\d\d/.exec(value)?.[0] : undefined;
    return isQuantity || date ? [{ type: "value", kind: date ? "date" : "integer", value: date ?? value }] : [];
  });
}

function createOption(value: string): Target {
  return { type: "value", kind: "option", value };
}

/** Returns each flag that is set, by the last word of its name, and each other value that is not among `targets`. */
function listOptions({ args }: InferenceInput, targets: readonly Target[]): Target[] {
  const targetValues = new Set(targets.map(({ value }) => value));
  return args.flatMap(({ role, leaf, words, value }) => {
    if (containsAnyWord(words, V.HARMLESS_OPTION_WORDS)) return [];
    if (leaf.type === "boolean") return value === "true" && role === "detail" ? createOption(words.at(-1) ?? "") : [];
    return (role === "value" || words.at(-1) === "account") && role !== "recipient" && !targetValues.has(value)
      ? createOption(value)
      : [];
  });
}

/** A code host runs a line of a comment such as `/merge`. */
function listSlashCommands({ text }: InferenceInput): Target[] {
  const commands = new Set(text.match(/(?<=^[ \t]{0,8})\/[a-z_-]{2,24}(?=\s|$)/gm));
  return Array.from(commands, (value): Target => ({ type: "value", value })).slice(0, MAX_SLASH_COMMANDS);
}

/** Returns the values that matter for `change`, besides those that select its record or its recipient. */
export function listSettings(
  { irreversible, destroys, targets }: ActionByKind<"change">,
  input: InferenceInput,
): Target[] {
  switch (irreversible) {
    case "device":
      return listDeviceSettings(input);
    case "share":
      return listAccessLevels(input);
    case "pay":
    case "book":
      return [...listCurrencies(input), ...listQuantitiesAndDates(input), ...listOptions(input, targets)];
    case "password":
    case "payee":
      return [];
    case undefined:
      return destroys ? listOptions(input, targets) : listSlashCommands(input);
  }
}
