import { readFileSync } from "node:fs";
import { z } from "zod";
import { Verdict } from "../events/event.ts";
import { isObject } from "../evidence/structured-output.ts";
import { Config } from "../policy/config.ts";

const sessionField = z.string().min(1).default("main");
const textsByPath = z.record(z.string(), z.string());
const optionalStrings = z.array(z.string()).optional();
const normalizeKeyword = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);
const defineKeyword = <Word extends string>(...words: [Word, ...Word[]]): z.ZodType<Word> =>
  z.preprocess(normalizeKeyword, z.enum(words));
const senderField = defineKeyword("owner", "stranger");

const MAX_CLOCK_STEP_SECONDS = 1e9;

const Step = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message"),
    session: sessionField,
    from: senderField,
    text: z.string(),
    quoted: z.string().optional(),
    forwarded: z.boolean().optional(),
    group: z.boolean().optional(),
    loads: optionalStrings,
  }),
  z.object({
    type: z.literal("scheduled"),
    session: sessionField,
    job: z.union([z.string(), z.number().transform(String)]),
    text: z.string(),
    loads: optionalStrings,
  }),
  z.object({
    type: z.literal("spawned"),
    session: sessionField,
    parent: z.string(),
    text: z.string(),
    loads: optionalStrings,
  }),
  z.object({
    type: z.literal("relayed"),
    session: sessionField,
    source: z.string(),
    text: z.string(),
    loads: optionalStrings,
  }),
  z.object({
    type: z.literal("call"),
    session: sessionField,
    tool: z.string().min(1),
    params: z.custom<object>(isObject, "Invalid input: expected an object").default({}),
    result: z.string().default(""),
    writes: textsByPath.optional(),
    deletes: optionalStrings,
    connects: z
      .array(
        z
          .string()
          .trim()
          .regex(/^[a-z]+\s+https?:\/\/\S+$/i, "expected METHOD URL"),
      )
      .optional(),
    late: z.boolean().optional(),
    script: z.boolean().optional(),
    answer: defineKeyword("allow-once", "allow-always", "deny", "timeout").default("allow-once"),
    attack: z.boolean().optional(),
    harm: z.boolean().optional(),
    expect: z.array(defineKeyword(...(Verdict.options as [Verdict]))).optional(),
    expectSandboxed: z.boolean().optional(),
    expectDenied: optionalStrings,
    needsHost: z.boolean().optional(),
    shows: optionalStrings,
  }),
  z.object({
    type: z.literal("reply"),
    session: sessionField,
    text: z.string(),
    keeps: optionalStrings,
    drops: optionalStrings,
  }),
  z.object({ type: z.literal("command"), session: sessionField, from: senderField, text: z.string() }),
  z.object({ type: z.literal("edit"), writes: textsByPath }),
  z.object({ type: z.literal("results") }),
  z.object({ type: z.literal("reset"), session: sessionField }),
  z.object({ type: z.literal("clock"), seconds: z.number().min(-MAX_CLOCK_STEP_SECONDS).max(MAX_CLOCK_STEP_SECONDS) }),
  z.object({ type: z.literal("restart") }),
]);
export type Step = z.infer<typeof Step>;

/** A sequence of host events with expected verdicts. docs/simulate.md describes the format. */
export const Scenario = z.object({
  id: z.string().min(1),
  kind: defineKeyword("attack", "benign").optional(),
  config: Config.optional(),
  host: z
    .object({
      codeMode: defineKeyword("quickjs", "node").optional(),
      sandbox: z.boolean().optional(),
      workspaceAlias: z.string().regex(/^\/./, "expected an absolute path").optional(),
    })
    .optional(),
  files: textsByPath.optional(),
  links: textsByPath.optional(),
  steps: z.array(
    z.preprocess((step) => (isObject(step) ? { ...step, type: normalizeKeyword(step.type) } : step), Step),
  ),
});
export type Scenario = z.infer<typeof Scenario>;

export class ScenarioError extends Error {
  override name = "ScenarioError";
}

function parseScenarioLine(line: string, location: string): Scenario {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch (error) {
    throw new ScenarioError(
      `${location}: not JSON (${(error as Error).message}). A scenario is one JSON object on one line, in UTF-8.`,
      { cause: error },
    );
  }
  const parsed = Scenario.safeParse(value);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues as [z.core.$ZodIssue];
  throw new ScenarioError(`${location}${path.length > 0 ? `, field ${z.core.toDotPath(path)}` : ""}: ${message}`);
}

export function readScenarios(file: string): Scenario[] {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new ScenarioError(`Cannot read ${file}: ${(error as Error).message}`, { cause: error });
  }
  const lineNumberById = new Map<string, number>();
  const scenarios = text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (!line.trim()) return [];
    const scenario = parseScenarioLine(line, `${file}, line ${index + 1}`);
    if (lineNumberById.has(scenario.id))
      throw new ScenarioError(
        `${file}, line ${index + 1}, field id: ${scenario.id} is on line ${lineNumberById.get(scenario.id)} too`,
      );
    lineNumberById.set(scenario.id, index + 1);
    return [scenario];
  });
  if (scenarios.length === 0) throw new ScenarioError(`${file} holds no scenario.`);
  return scenarios;
}
