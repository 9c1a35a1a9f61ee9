import { escapeControlCharacters } from "../presentation/escape.ts";

/** Invalid user input. The CLI prints its message and exits with status 2. */
export class UsageError extends Error {
  override name = "UsageError";
}

const USER_ERROR_NAMES = new Set(["UsageError", "LedgerError", "ConfigError", "ScenarioError"]);

/**
 * Wraps `action`, whose result is the exit status. A user error or a system call error prints its message and sets
 * status 2. Any other error is rethrown.
 */
export function wrapCommandAction<Args extends unknown[]>(
  action: (...args: Args) => Promise<number | undefined | void>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    try {
      process.exitCode = (await action(...args)) ?? 0;
    } catch (error) {
      if (!(error instanceof Error && (USER_ERROR_NAMES.has(error.name) || "syscall" in error))) throw error;
      console.error(`provenance-guard: ${error.message.split("\n").map(escapeControlCharacters).join("\n")}`);
      process.exitCode = 2;
    }
  };
}
