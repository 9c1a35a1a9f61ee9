import { isObject } from "../../evidence/structured-output.ts";
import type { ToolDescriptor, ToolTable } from "./descriptor.ts";

export interface Invocation {
  readonly tool: string;
  readonly params: unknown;
}

export function findToolDescriptor(tool: string, tools: ToolTable): ToolDescriptor | undefined {
  return Object.hasOwn(tools, tool) ? tools[tool] : undefined;
}

/** The tool's name is stored, so free text must not be accepted as one. */
const TOOL_ID_PATTERN = /^[\w.:@/-]{1,200}$/;

/**
 * Returns the tool name in a catalogue id, `source:provider:tool`. An MCP tool gets its provider as a prefix, so that
 * it cannot match a host tool.
 */
function parseToolId(id: string): string {
  const [, source, provider, tool] = /^([^:]*):(.*):([^:]*)$/s.exec(id.trim()) ?? [];
  if (tool === undefined) return id.trim();
  return source === "mcp" && !tool.includes("__") ? `${provider}__${tool}` : tool;
}

/**
 * Returns the call that a wrapper makes. Its arguments may be nested, keyed as `args.name`, or siblings of the tool id.
 */
export function extractInnerCall(
  params: unknown,
  wraps: NonNullable<ToolDescriptor["wraps"]>,
  tools: ToolTable,
): Invocation | undefined {
  if (!isObject(params)) return undefined;
  const selectors = wraps.tool.filter(
    (key) => typeof params[key] === "string" && TOOL_ID_PATTERN.test(params[key].trim()),
  );
  const getToolName = (key: string): string => parseToolId(String(params[key]));
  const nestedArgs = wraps.args.map((key) => params[key]).find((value) => value !== undefined && value !== null);
  const isFlat = nestedArgs === undefined || (isObject(nestedArgs) && Object.keys(nestedArgs).length === 0);
  // With flat arguments, `id` may be an argument while `name` identifies the tool.
  const knownToolSelector = isFlat
    ? selectors.find((key) => findToolDescriptor(getToolName(key), tools) || getToolName(key).includes("__"))
    : undefined;
  const selector = knownToolSelector ?? selectors[0];
  if (selector === undefined) return undefined;
  if (!isFlat && !isObject(nestedArgs)) return { tool: getToolName(selector), params: nestedArgs };

  const prefix = `${wraps.args[0]}.`;
  const otherEntries = Object.entries(params).filter(([key]) => key !== selector && !wraps.args.includes(key));
  const dottedEntries = otherEntries
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, value]) => [key.slice(prefix.length), value]);
  const plainEntries = isFlat ? otherEntries.filter(([key]) => !key.startsWith(prefix)) : Object.entries(nestedArgs);
  return { tool: getToolName(selector), params: Object.fromEntries([...dottedEntries, ...plainEntries]) };
}
