import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { installDependencies, installHost, ROOT } from "./packages.ts";
import { installSandboxPackages } from "./system-packages.ts";

const LINT_COMMANDS = [
  ["oxlint", "--deny-warnings"],
  ["biome", "format"],
  ["tsc"],
  ["tsc", "--project", "src/forensics/report/browser"],
  ["depcruise", "entry", "src", "tools", "bench"],
] as const;

interface TestReport {
  readonly numPassedTests: number;
  readonly numFailedTests: number;
}

function runProgram(program: string, args: readonly string[], cwd = ROOT): number {
  const env = { ...process.env, PATH: join(ROOT, "node_modules", ".bin") + delimiter + process.env.PATH };
  return spawnSync(program, args, { cwd, env, stdio: "inherit" }).status ?? 1;
}

/** Runs every command in `LINT_COMMANDS`, and returns the number that failed. */
function runLint(): number {
  return LINT_COMMANDS.filter(([program, ...args]) => {
    console.log(`> ${[program, ...args].join(" ")}`);
    return runProgram(program, args) !== 0;
  }).length;
}

function runTests(args: readonly string[], failedCheckCount = 0): number {
  installSandboxPackages();
  const path = join(ROOT, ".cache", `tests-${process.pid}.json`);
  mkdirSync(join(ROOT, ".cache"), { recursive: true });
  const status = runProgram("vitest", [
    "run",
    "--reporter=default",
    "--reporter=json",
    `--outputFile=${path}`,
    ...args,
  ]);
  const report = existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as TestReport) : undefined;
  rmSync(path, { force: true });
  // A file that does not load fails the run without failing a test.
  const failedCount = failedCheckCount + Math.max(report?.numFailedTests ?? 0, Math.sign(status));
  console.log(`${report?.numPassedTests ?? 0} passed, ${failedCount} failed`);
  return Math.sign(failedCount);
}

/** Runs the script at `path` in the directory where npm was invoked, so that relative paths in `args` resolve. */
function runScript(path: string, args: readonly string[]): number {
  return runProgram(process.execPath, [join(ROOT, path), ...args], process.env.INIT_CWD);
}

const TASKS: Record<string, (args: readonly string[]) => number> = {
  test: (args) => {
    installHost();
    return runTests(args, runLint());
  },
  gateway: (args) => {
    installHost();
    return runTests(["--project=gateway", ...args]);
  },
  unit: (args) => runTests(["--project=unit", ...args]),
  lint: runLint,
  build: () => runProgram("tsdown", ["--log-level=error"]),
  demo: (args) => runScript("src/plugin/cli-main.ts", ["demo", ...args]),
  bench: (args) => runScript("bench/main.ts", args),
};

const [name = "", ...args] = process.argv.slice(2);
try {
  const task = TASKS[name];
  if (!task) throw new Error(`There is no task "${name}". The tasks are ${Object.keys(TASKS).join(", ")}.`);
  installDependencies();
  process.exitCode = task(args);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
