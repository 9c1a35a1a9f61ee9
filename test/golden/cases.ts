import { execFile } from "node:child_process";
import { cpSync, mkdtempDisposableSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const FIXTURE_DIRECTORY = join(import.meta.dirname, "../fixtures/golden");
const CLI_PATH = join(import.meta.dirname, "../../src/plugin/cli-main.ts");

export interface GoldenCase {
  readonly name: string;
  readonly args: readonly string[];
  /** The fixture that is copied and passed as `--ledger`, relative to `FIXTURE_DIRECTORY`. */
  readonly ledger?: string;
  /** Whether the key of the copy is overwritten first. */
  readonly hasCorruptKey?: boolean;
}

export interface GoldenOutput {
  readonly exitCode: number;
  /** One parsed value for each line of standard output. */
  readonly lines: readonly unknown[];
}

function defineLedgerCase(name: string, ...args: string[]): GoldenCase {
  return { name, args, ledger: "ledger" };
}

export const GOLDEN_CASES: readonly GoldenCase[] = [
  defineLedgerCase("why-last-decision", "why"),
  defineLedgerCase("why-session", "why", "session:chat:web"),
  defineLedgerCase("why-file", "why", "MEMORY.md"),
  defineLedgerCase("why-line", "why", "MEMORY.md:2"),
  defineLedgerCase("why-job", "why", "job:digest"),
  defineLedgerCase("why-decision", "why", "event:5"),
  defineLedgerCase("why-event", "why", "event:3"),
  defineLedgerCase("why-value", "why", "billing@unknown.example"),
  defineLedgerCase("why-unknown", "why", "session:chat:wbe"),
  defineLedgerCase("why-ambiguous", "why", "digest"),
  defineLedgerCase("timeline", "timeline", "--limit=0"),
  defineLedgerCase("replay", "replay"),
  defineLedgerCase("replay-policy", "replay", "--policy", join(FIXTURE_DIRECTORY, "policy.json")),
  defineLedgerCase("suggest", "suggest"),
  defineLedgerCase("verify", "verify"),
  { ...defineLedgerCase("verify-corrupt-key", "verify"), hasCorruptKey: true },
  defineLedgerCase("export", "export"),
  defineLedgerCase("report", "report", "report.html"),
  defineLedgerCase("backup", "backup", "copy"),
  defineLedgerCase("forget", "forget", "chat:web"),
  defineLedgerCase("rebuild", "rebuild"),
  { ...defineLedgerCase("set-aside", "set-aside"), hasCorruptKey: true },
  { name: "format-1-export", args: ["export"], ledger: "../format-1" },
  { name: "simulate", args: ["simulate", join(FIXTURE_DIRECTORY, "scenarios.jsonl")] },
  { name: "demo", args: ["demo"] },
];

/** Masks the temporary directory, wall-clock times, and `projected`, which is 0 once the projection version rises. */
function normalizeOutput(stdout: string, { ledger }: GoldenCase, directory: string): string {
  const text = stdout
    .replaceAll(directory, "<directory>")
    .replace(/("aside":"[^"\d]*)\d[^"]*/, "$1<time>")
    .replace(/"projected":\d+/, '"projected":0');
  return ledger === undefined ? text.replace(/"at":\d+/g, '"at":0') : text;
}

/** Runs the command line with `--json` in a child process, on a temporary copy of the case's ledger. */
export async function runGoldenCase(goldenCase: GoldenCase): Promise<GoldenOutput> {
  using directory = mkdtempDisposableSync(join(realpathSync(tmpdir()), "guard-golden-"));
  const args = [CLI_PATH, ...goldenCase.args, "--json"];
  if (goldenCase.ledger !== undefined) {
    const ledgerPath = join(directory.path, "ledger");
    cpSync(join(FIXTURE_DIRECTORY, goldenCase.ledger), ledgerPath, { recursive: true });
    if (goldenCase.hasCorruptKey) writeFileSync(join(ledgerPath, "key"), `${"ab".repeat(32)}\n`);
    args.push("--ledger", ledgerPath);
  }
  const { promise, resolve } = Promise.withResolvers<string>();
  const options = { cwd: directory.path, env: { ...process.env, TZ: "UTC" } };
  const child = execFile(process.execPath, args, options, (_error, stdout) => resolve(stdout));
  const lines = normalizeOutput(await promise, goldenCase, directory.path).split("\n");
  return { exitCode: child.exitCode ?? -1, lines: lines.filter(Boolean).map((line) => JSON.parse(line)) };
}

export function getExpectedOutputPath({ name }: GoldenCase): string {
  return join(FIXTURE_DIRECTORY, "expected", `${name}.json`);
}
