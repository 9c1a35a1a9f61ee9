/** The host's process-wide manager of MCP connections. No plugin API or hook reports an MCP tool's schema. */
export const MCP_MANAGER_KEY = Symbol.for("openclaw.sessionMcpRuntimeManager");
const MAX_TOOL_NAME_CHARS = 64;

interface CatalogTool {
  readonly safeServerName: string;
  readonly toolName: string;
  readonly inputSchema: unknown;
}

/** The read-only part of the manager. A `peek` method returns cached state and opens no connection. */
interface McpManager {
  /** A key is a session's id, or a JSON text that contains it if the connection belongs to one requester. */
  listRuntimeKeys(): string[];
  peekSession(params: { sessionId: string }): { peekCatalog(): { tools: CatalogTool[] } | null } | undefined;
}

/** Returns the name under which the host offers a tool of a catalog to the model. */
function formatToolName({ safeServerName, toolName }: CatalogTool): string {
  const name = toolName
    .trim()
    .replace(/[^\w-]/g, "-")
    .replace(/^(?![a-z])/i, "tool-");
  return `${safeServerName}__${name}`.slice(0, MAX_TOOL_NAME_CHARS);
}

/** Returns the JSON schema of the MCP `tool` that the host has connected for `sessionId`, if there is one. */
export function findMcpSchema(sessionId: string, tool: string): unknown {
  const manager = Reflect.get(globalThis, MCP_MANAGER_KEY) as McpManager | undefined;
  try {
    return manager
      ?.listRuntimeKeys()
      .filter((key) => key.includes(sessionId))
      .flatMap((key) => manager.peekSession({ sessionId: key })?.peekCatalog()?.tools ?? [])
      .find((candidate) => formatToolName(candidate) === tool)?.inputSchema;
  } catch {
    // The manager is internal to the host. If its shape changes, the call is evaluated without a schema.
    return undefined;
  }
}
