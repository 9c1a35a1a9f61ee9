import { z } from "zod";
import { BoundedMap } from "../common/bounded-map.ts";
import { LIMITS } from "../common/limits.ts";
import { findMcpSchema } from "./mcp-catalog.ts";
import { CallContext, lenientOptional } from "./payloads.ts";

const ObjectSchema = z.object({ properties: lenientOptional(z.record(z.string(), z.unknown())) });
const optionalBranches = lenientOptional(z.array(ObjectSchema));
const ParameterSchema = ObjectSchema.extend({
  anyOf: optionalBranches,
  oneOf: optionalBranches,
  allOf: optionalBranches,
});
const ToolDefinition = z.object({ name: z.string(), parameters: z.unknown() });
const ModelInputEvent = z.object({ tools: lenientOptional(z.array(lenientOptional(ToolDefinition))) });

/** Returns the top-level parameter names of a JSON `schema`, or `undefined` if it does not enumerate them. */
function listDeclaredParams(schema: unknown): string[] | undefined {
  const { anyOf = [], oneOf = [], allOf = [], ...root } = ParameterSchema.safeParse(schema).data ?? {};
  const properties = [root, ...anyOf, ...oneOf, ...allOf]
    .map((branch) => branch.properties)
    .filter((names) => names !== undefined);
  return properties.length > 0 ? properties.flatMap(Object.keys) : undefined;
}

/** The top-level parameter names that each tool's JSON schema declares. */
export class ToolSchemas {
  readonly #paramsByTool = new BoundedMap<string, readonly string[]>(LIMITS.hostEntries);

  /** Records the tools in an `llm_input` event: those of the host and its plugins, but none of an MCP server. */
  recordModelInput(event: unknown): void {
    for (const tool of ModelInputEvent.parse(event).tools ?? []) {
      const params = listDeclaredParams(tool?.parameters);
      if (tool && params) this.#paramsByTool.set(tool.name, params);
    }
  }

  /** `context` is that of the call's hook. */
  getDeclaredParams(tool: string, context: unknown): readonly string[] | undefined {
    const sessionId = tool.includes("__") ? CallContext.parse(context).sessionId : undefined;
    const mcpParams = sessionId === undefined ? undefined : listDeclaredParams(findMcpSchema(sessionId, tool));
    return mcpParams ?? this.#paramsByTool.get(tool);
  }
}
