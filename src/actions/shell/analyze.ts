import type { HostProfile } from "../../common/host-profile.ts";
import { LIMITS } from "../../common/limits.ts";
import { REDACTED } from "../../evidence/redaction.ts";
import { type ActionDescription, type CallLocation, hasOneSource, readsService } from "../description.ts";
import { ShellAnalysis, type ShellState } from "./analysis-state.ts";
import type { ProgramTable } from "./descriptor.ts";
import { createLiteralValue, EMPTY_STREAM } from "./value.ts";
import { assignVariable } from "./variables.ts";
import { WALKER } from "./walk.ts";

export interface ShellContext extends CallLocation {
  readonly programs: ProgramTable;
  readonly profile: HostProfile;
  /** Receives the error that ended the analysis of a command. */
  readonly onError?: (error: Error) => void;
  /** Variables that the call adds to the environment. */
  readonly env?: Record<string, string>;
}

/** Returns the actions of `command`. Any part that cannot be analyzed adds a non-grantable run to the other actions. */
export function analyzeShellCommand(
  command: string,
  { home, cwd, at, programs, profile, onError, env }: ShellContext,
): ActionDescription<string> {
  const analysis = new ShellAnalysis(home, programs, profile.commandLine, at);
  const { actions, secretVariableNames } = analysis;
  let redactedSource: string | undefined;
  try {
    if (command.length > LIMITS.commandChars || command.includes("\0"))
      throw new RangeError(`Command contains NUL or exceeds LIMITS.commandChars (${LIMITS.commandChars}).`);
    let state: ShellState = { cwd, variables: new Map(), hasUnsafeEnvironment: false };
    for (const name in env) {
      analysis.consumeBudget(state.variables.size);
      state = assignVariable(state, name, createLiteralValue(env[name] ?? ""), true);
    }
    ({ redactedSource } = WALKER.walkSource(command, state, {
      analysis,
      walker: WALKER,
      source: command,
      input: EMPTY_STREAM,
      depth: 0,
    }));
  } catch (cause) {
    // Expected: a `RangeError` from an exceeded limit or a stack overflow. Any other error also fails closed as a run.
    onError?.(new Error(`A shell command could not be analyzed, so it counts as a run: ${String(cause)}`, { cause }));
    analysis.isVerbatimOutput = false;
    actions.push({ kind: "run", name: "shell", text: command, cwd });
  }
  if (secretVariableNames.length > 0) actions.push({ kind: "consult", of: "credentials", name: "environment" });
  const hasMixedSources = !hasOneSource(actions) && actions.some(readsService);
  const isLoneCreation = analysis.callCount === 1 && actions.some((action) => "creates" in action);
  return {
    actions,
    mayForgeRecords: analysis.mayAlterRecords || !(isLoneCreation || (analysis.isVerbatimOutput && !hasMixedSources)),
    redactedParams: redactedSource ?? REDACTED,
    verbatim: analysis.isVerbatimOutput,
    isDetached: analysis.isDetached,
    guessedValues: analysis.guessedValues,
  };
}
