import type { Action } from "../../events/action.ts";
import { REDACTED } from "../../evidence/redaction.ts";
import { isHighEntropy } from "../../evidence/secrets.ts";
import type { ShellContext } from "../shell/analyze.ts";
import type { Leaf } from "./parameters.ts";

const ACTION_NAME_PATTERN = /^[a-z][a-z._-]{0,31}$/i;

/** A tool call with parsed arguments, and the state that its describers accumulate. */
export interface ParsedToolCall {
  /** The tool and its action. */
  readonly name: string;
  readonly params: unknown;
  readonly leaves: readonly Leaf[];
  readonly location: ShellContext;
  /** Maps each argument whose role a describer knows to its stored form. Any other is stored as `REDACTED`. */
  readonly storedForms: Map<string, string>;
  /** Collects `ActionDescription.guessedValues`. */
  readonly guessedValues: Set<string>;
  /** Collects the text that is typed into a running process. */
  readonly processInputs: string[];
  /** Collects the shell commands that were analyzed. */
  readonly commands: string[];
}

/** The result of one describer. */
export interface ActionSet {
  readonly actions: Action[];
  readonly verbatim: boolean;
  /** The shell command, if it alone determines `actions`, so that the owner attests them by typing it. */
  readonly attestableCommand?: string;
  readonly isDetached?: boolean;
  readonly mayForgeRecords?: boolean;
}

/** Joins `tool` and `action`. The name is stored, so `action` is redacted unless it is a low-entropy identifier. */
export function formatCallName(tool: string, action: string | undefined): string {
  if (!action) return tool;
  return `${tool} ${ACTION_NAME_PATTERN.test(action) && !isHighEntropy(action) ? action : REDACTED}`;
}
