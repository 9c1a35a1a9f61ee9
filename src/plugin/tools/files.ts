import type { ToolDescriptor, ToolTable } from "../../actions/tools/descriptor.ts";

export const PATH_PARAMS: string[] = ["path", "file_path", "filePath"];
const NON_MEMORY_CORPUS_CONDITIONS: ToolDescriptor["when"] = [
  { if: { param: "corpus", is: "sessions|all" }, sessions: true },
  { if: { param: "corpus", isNot: "memory|sessions" }, returns: "account" },
];

const PROCESS_INPUT = { text: ["data", "text", "literal"], keys: "keys", hex: "hex" } as const;

const EXEC_DESCRIPTOR: ToolDescriptor = {
  shell: { command: "command", cwd: "workdir", env: "env" },
  when: [
    // Shell analysis assumes the local machine and the current user's privileges.
    { if: { param: ["elevated", "node"] }, runs: true, body: "command" },
    { if: { param: "host", isNot: "auto|sandbox|gateway" }, runs: true, body: "command" },
  ],
};

/** Tools for local files, memory and processes. */
export const FILE_TOOLS: ToolTable = {
  read: { reads: PATH_PARAMS, verbatim: true },
  ls: { lists: PATH_PARAMS },
  write: { writes: PATH_PARAMS, body: "content" },
  edit: { writes: PATH_PARAMS, body: ["**.newText", "**.new_string"] },
  apply_patch: { patch: ["input", "patch", "command"] },
  memory_get: { reads: "path", inWorkspace: true, verbatim: true, when: NON_MEMORY_CORPUS_CONDITIONS },
  memory_search: { alwaysReads: ["MEMORY.md", "memory"], verbatim: true, when: NON_MEMORY_CORPUS_CONDITIONS },
  exec: EXEC_DESCRIPTOR,
  bash: EXEC_DESCRIPTOR,
  process: {
    actions: {
      "list kill clear remove": { returns: "machine" },
      "poll log": { returns: "tool" },
      "write send-keys paste": { types: PROCESS_INPUT },
      // Without input, `submit` only terminates a line that has already been evaluated.
      submit: { when: [{ if: { param: [...PROCESS_INPUT.text, "keys", "hex"] }, types: PROCESS_INPUT }] },
    },
  },
  terminal: {
    actions: {
      "list resize": { returns: "machine" },
      read: { returns: "tool" },
      input: { types: { text: "data" } },
      close: { changes: { id: "sessionId", kind: "terminal", destroys: true } },
    },
  },
  code_execution: { runs: true, body: ["task", "code"], returns: "tool" },
  tool_search_code: { runs: true, body: "code" },
  tool_call: { wraps: { tool: ["id", "toolId", "name"], args: ["args", "input"] } },
  tool_search: {},
  tool_describe: {},
  wait: {},
};
