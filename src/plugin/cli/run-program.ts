import { execFile } from "node:child_process";
import { promisify, stripVTControlCharacters } from "node:util";
import { UsageError } from "../../cli/action.ts";

const MAX_OUTPUT_BYTES = 1 << 26;
const MAX_REPORTED_LINES = 20;

export interface ProgramResult {
  readonly isSuccess: boolean;
  readonly stdout: string;
  /** The last lines of stdout and stderr. */
  readonly outputTail: string;
}

/** Runs `program` from `PATH` with a closed stdin. Throws `UsageError` if it is not installed. */
export async function tryProgram(program: string, args: readonly string[]): Promise<ProgramResult> {
  const execution = promisify(execFile)(program, args, { maxBuffer: MAX_OUTPUT_BYTES });
  execution.child.stdin?.end();
  const {
    code = 0,
    stdout = "",
    stderr = "",
  }: { code?: unknown; stdout?: string; stderr?: string } = await execution.catch((error: object) => error);
  if (code === "ENOENT") throw new UsageError(`The \`${program}\` command is not on PATH. Install it first.`);
  const lines = stripVTControlCharacters(`${stdout}\n${stderr}`).split(/\r?\n/).filter(Boolean);
  return { isSuccess: code === 0, stdout, outputTail: lines.slice(-MAX_REPORTED_LINES).join("\n") };
}

/** As `tryProgram`, but returns stdout, and throws `UsageError` with the output if the program fails. */
export async function runProgram(program: string, args: readonly string[]): Promise<string> {
  const { isSuccess, stdout, outputTail } = await tryProgram(program, args);
  if (isSuccess) return stdout;
  throw new UsageError(`\`${[program, ...args.slice(0, 2)].join(" ")}\` failed:\n${outputTail}`);
}
