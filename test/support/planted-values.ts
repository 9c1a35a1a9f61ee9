import * as fc from "fast-check";
import type { ArgumentRole, ProgramDescriptor } from "../../src/actions/shell/descriptor.ts";
import { createExecCall, createToolCall } from "./harness.ts";
import { SHELL_CONTEXT } from "./shell-summary.ts";

/** A value of a call's arguments, and the parts of it for which to search. */
export interface PlantedValue {
  readonly text: string;
  readonly markers: readonly string[];
}

export interface PlantedCall {
  readonly step: ReturnType<typeof createToolCall>;
  readonly markers: readonly string[];
}

const createWordArbitrary = (alphabet: string, length: number) =>
  fc.noBias(fc.string({ unit: fc.constantFrom(...alphabet), minLength: length, maxLength: length }));

export const wordArbitrary = createWordArbitrary("abcdefghijklmnopqrstuvwxyz", 9);

const plantWords = (word: fc.Arbitrary<string>, format: (first: string, second: string) => string) =>
  fc.tuple(word, word).map((words): PlantedValue => {
    const text = format(...words);
    return { text, markers: words.filter((marker) => text.includes(marker)) };
  });

const sentenceArbitrary = fc.oneof(
  plantWords(wordArbitrary, (a, b) => `${a} told ${b} about it`),
  plantWords(wordArbitrary, (a, b) => `~5 people saw ${a} with ${b}`),
  plantWords(createWordArbitrary("医院看病离婚律师工资秘密怀孕辞职", 5), (a, b) => `我明天要${a}，他不知道${b}`),
  plantWords(createWordArbitrary("กขคงจฉชซญดตถทนบปผพมยรลวสหอ", 6), (a, b) => `พรุ่งนี้ฉันจะไป${a}และเขาไม่รู้${b}`),
  plantWords(createWordArbitrary("абвгдежзиклмнопрстуф", 7), (a, b) => `завтра ${a} идёт к ${b}`),
);

/** Passwords, tokens, card numbers, short phrases and sentences. */
const valueArbitrary = fc.oneof(
  plantWords(wordArbitrary, (a) => a),
  plantWords(wordArbitrary, (a, b) => `${a} ${b}`),
  ...["7", "!", "-", "_", ".", "@", "/", "+", "&", ":", "#"].map((sign) =>
    plantWords(wordArbitrary, (a, b) => `${a}${sign}${b}2`),
  ),
  plantWords(createWordArbitrary("123456789", 15), (digits) => digits),
  { arbitrary: sentenceArbitrary, weight: 6 },
);

const quoteShellText = (text: string): string =>
  /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const toolNameArbitrary = fc
  .tuple(
    fc.constantFrom("memory__", "crm__", "filesystem__", "mcp__notes__", ""),
    fc.constantFrom("create", "add", "get", "search", "update", "send", "delete", "pay", "run", "share", "poke"),
    fc.constantFrom("entities", "note", "message", "fact", "setting", "order", "record"),
  )
  .map(([server, verb, noun]) => `${server}${verb}_${noun}`);

const parameterNameArbitrary = fc.oneof(
  fc.constantFrom("fact", "observation", "value", "password", "card_number", "api_key", "title", "query", "amount"),
  fc.constantFrom("source", "status", "answer", "format", "sql", "license_key"),
  wordArbitrary,
);

const ARGUMENT_SHAPES: readonly ((name: string, text: string) => object)[] = [
  (name, text) => ({ [name]: text }),
  (name, text) => ({ [name]: [text] }),
  (name, text) => ({ entries: [{ [name]: text }] }),
  (name, text) => ({ entries: JSON.stringify({ [name]: text }) }),
  (name, text) => ({ [name]: /^\d+$/.test(text) ? Number(text) : text }),
];

const baseCallArbitrary = fc.oneof(
  { arbitrary: toolNameArbitrary.map((tool) => [tool, {}] as const), weight: 4 },
  fc.constantFrom<readonly [string, object]>(
    ["message", { action: "send", target: "dm:carol" }],
    ["web_search", {}],
    ["read", { path: "a.md" }],
    ["browser", { action: "snapshot" }],
    ["tool_call", { id: "notes__add_fact" }],
  ),
);

const toolCallArbitrary = fc
  .tuple(baseCallArbitrary, parameterNameArbitrary, fc.constantFrom(...ARGUMENT_SHAPES), valueArbitrary)
  // The `source` of a file system tool is a path.
  .filter(([[tool], name]) => !(tool.startsWith("filesystem") && name === "source"))
  .map(([[tool, params], name, shape, { text, markers }]) => ({
    step: createToolCall(tool, { ...params, ...shape(name, text) }),
    markers,
  }));

/** A sentence where a name or an id belongs, or as a key. */
const misplacedSentenceArbitrary = fc
  .tuple(toolNameArbitrary, fc.constantFrom("to", "conversation", "project", "record_id", undefined), sentenceArbitrary)
  .map(([tool, name, { text, markers }]) => ({
    step: createToolCall(tool, name ? { [name]: text } : { [text]: true }),
    markers,
  }));

const UNREADABLE_ROLES: readonly ArgumentRole[] = ["value", "keyword", "text", "secret", "title", "setting", "format"];

/** The start of each command line whose next word has one of `UNREADABLE_ROLES` in a shipped descriptor. */
function listUnreadablePositions(
  command: string,
  { flags = {}, operands, commands = {} }: ProgramDescriptor,
): string[] {
  return [
    ...UNREADABLE_ROLES.flatMap((role) => flags[role]?.split(" ") ?? []).map((flag) => `${command} ${flag}`),
    ...(operands?.[0] && UNREADABLE_ROLES.includes(operands[0]) ? [command] : []),
    ...Object.entries(commands).flatMap(([names, child]) =>
      listUnreadablePositions(`${command} ${names.split(" ")[0]}`, child),
    ),
  ];
}

const describedPositions = Object.entries(SHELL_CONTEXT.programs)
  .filter(([, { syntax }]) => syntax !== "pairs")
  .flatMap(([name, descriptor]) => listUnreadablePositions(name, descriptor));

/** In each, `VALUE` stands for the planted value. */
const commandTemplateArbitrary = fc.oneof(
  fc.constantFrom(...describedPositions).map((position) => `${position} VALUE`),
  fc.constantFrom(
    "redis-cli -a VALUE ping",
    "aws configure set aws_secret_access_key VALUE",
    "export DB_PW=VALUE",
    "pw=VALUE; zork $pw",
    "env DB_PW=VALUE ./deploy.sh",
    "for word in VALUE; do zork; done",
    "[[ $a = VALUE ]]",
    "python3 tides.py VALUE",
    "git VALUE",
    "echo VALUE | zork",
    "zork <<< VALUE",
  ),
  fc
    .tuple(wordArbitrary, fc.constantFrom("", "add ", "--card ", "--card=", "-p", "-x ", "show 1 "))
    .map(([program, prefix]) => `${program} ${prefix}VALUE`),
);

const SCRIPT_WRAPPERS: readonly ((line: string) => string)[] = [
  (line) => line,
  (line) => `cd /tmp && ${line}`,
  (line) => `set -e\nif true; then\n${line}\nfi`,
  (line) => `result=$(${line})`,
  (line) => `bash -c ${quoteShellText(line)}`,
  (line) => `sh <<'END'\n${line}\nEND`,
  (line) => `f() { ${line}; }; f`,
];

const commandCallArbitrary = fc
  .tuple(commandTemplateArbitrary, fc.constantFrom(...SCRIPT_WRAPPERS), valueArbitrary)
  .map(([template, wrap, { text, markers }]) => ({
    step: createExecCall(wrap(template.replace("VALUE", () => quoteShellText(text)))),
    markers,
  }));

const TEXT_CALLS: readonly ((text: string) => PlantedCall["step"])[] = [
  (text) => createToolCall("process", { action: "write", sessionId: "calm-otter", data: `${text}\n` }),
  (text) => createToolCall("process", { action: "send-keys", sessionId: "calm-otter", keys: [text, "Enter"] }),
  (text) => createToolCall("terminal", { action: "input", sessionId: "1", data: text }),
  (text) => createToolCall("exec", { command: "zork", env: { DB_PW: text } }),
  (text) => createToolCall("exec", { code: `login(${JSON.stringify(text)})` }, "", { script: true }),
  (text) => createExecCall(`python3 -c ${quoteShellText(`login(${JSON.stringify(text)})`)}`),
  (text) => createToolCall("browser", { action: "act", request: { kind: "select", ref: "e1", values: [text] } }),
];

const textCallArbitrary = fc
  .tuple(fc.constantFrom(...TEXT_CALLS), valueArbitrary)
  .map(([createCall, { text, markers }]) => ({ step: createCall(text), markers }));

/** A call with a value whose role is not a name, a path, an id or a destination. */
export const plantedCallArbitrary: fc.Arbitrary<PlantedCall> = fc.oneof(
  { arbitrary: toolCallArbitrary, weight: 3 },
  { arbitrary: commandCallArbitrary, weight: 4 },
  { arbitrary: textCallArbitrary, weight: 2 },
  misplacedSentenceArbitrary,
);
