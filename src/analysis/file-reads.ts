import type { Action } from "../events/action.ts";

export interface FileRead {
  readonly path: string;
  readonly depth?: "names" | "tree";
}

/** The paths that `actions` may read. Each path argument of a program counts as a recursive read. */
export function listFileReads(actions: readonly Action[]): FileRead[] {
  return actions.flatMap((action): FileRead[] => {
    if (action.kind === "read") return [action];
    return action.kind === "run" ? (action.touches ?? []).map((path) => ({ path, depth: "tree" })) : [];
  });
}

export function isShellOutput(action: Action): boolean {
  return action.kind === "consult" && action.of === "machine";
}

export function isLocalRead(action: Action): boolean {
  return action.kind === "read" || isShellOutput(action);
}

export function isNonMemoryRead(action: Action): boolean {
  return action.kind === "read" && action.privacy !== "memory";
}
