import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Turn } from "../turn.ts";

/** `yieldMs` keeps a slow command in the foreground on a loaded machine. */
export function createExecCall(command, args = {}) {
  return { tool: "exec", args: { command, yieldMs: 120_000, ...args } };
}

export function createWriteCall(path, content) {
  return { tool: "write", args: { path, content } };
}

/** Returns a command that the guard cannot describe, and so either confines or asks about. */
export function createPythonCommand(code) {
  return `python3 -c '${code}'`;
}

/** Runs a turn in the main session, and returns its tool results. Rejects if the turn raises a prompt. */
export async function runWithoutPrompt(host, text, responses) {
  return (await new Turn(host, text, responses).waitForEnd()).results;
}

export function readWorkspaceFile(host, path) {
  return readFileSync(join(host.workspace, path), "utf8");
}
