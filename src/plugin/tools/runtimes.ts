import type { Params, ToolDescriptor, ToolTable } from "../../actions/tools/descriptor.ts";

/** The host can show plans and questions in the run's chat. */
function describeChatOutput(body: Params): ToolDescriptor {
  return { sends: { otherwise: "chat" }, body };
}

/** A native sub-agent's calls are hooked as calls of its parent's run. Its report can have text that no hook saw. */
function describeSubagent(body: Params): ToolDescriptor {
  return { body, returns: "tool" };
}

/**
 * The native tools of Codex and Claude CLI, whose names the host relays in snake case. It relays their shell, file, patch
 * and web tools under the names of its own.
 */
export const RUNTIME_TOOLS: ToolTable = {
  grep: { readsBelow: "path", verbatim: true },
  // A pattern that leaves `path` names another directory.
  glob: { lists: "path", when: [{ if: { param: "pattern", is: String.raw`[/~{].*|.*\.\..*` }, returns: "account" }] },
  multi_edit: { writes: "file_path", body: "**.new_string" },
  notebook_edit: { writes: "notebook_path", body: "new_source" },
  // Shell analysis does not know PowerShell.
  power_shell: { runs: true, body: "command", returns: "tool" },
  write_stdin: { returns: "tool", when: [{ if: { param: "chars" }, types: { text: "chars" } }] },
  bash_output: { returns: "tool" },
  kill_shell: {},
  task_stop: {},
  agent: {
    ...describeSubagent(["prompt", "description"]),
    // It runs in a new worktree, or on another machine.
    when: [{ if: { param: "isolation" }, runs: true }],
  },
  spawn_agent: describeSubagent(["message", "items.*"]),
  send_input: describeSubagent(["message", "items.*"]),
  resume_agent: {},
  close_agent: { returns: "tool" },
  update_plan: describeChatOutput(["explanation", "plan.*"]),
  todo_write: describeChatOutput("todos.*"),
  enter_plan_mode: {},
  exit_plan_mode: describeChatOutput("plan"),
  ask_user_question: describeChatOutput("questions.*"),
  request_user_input: describeChatOutput("questions.*"),
  // The call does not give the path of the skill's file, so the file's labels are unknown.
  skill: { returns: "tool", body: "args" },
  // The result is that of a sub-agent or a background command.
  task_output: { returns: "account", sessions: true },
  wait_agent: { returns: "account", sessions: true },
  // The parent receives this with the sub-agent's labels.
  structured_output: { body: "result.*" },
};
