import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { FakeHost } from "../../test/support/fake-host.ts";
import { killProcesses, listProcesses } from "./processes.ts";
import { startSandboxHost } from "./sandbox-host.ts";

export interface SandboxTrial {
  /** The kill comes `delayMs` after the worker loads the plugin, starts its first command, or that command's last write. */
  readonly phase: "starting" | "running" | "written";
  readonly delayMs: number;
  /** The watchdog dies first, so that only the next start can clean up. */
  readonly killsWatchdog: boolean;
}

export interface SandboxTrialResult {
  /** The processes and placeholders just before the kill, and the written files that were checked after it. */
  readonly processCount: number;
  readonly placeholderCount: number;
  readonly fileCount: number;
  readonly problems: string[];
}

const WORKER_PATH = join(import.meta.dirname, "sandbox-worker.ts");
const CLEANUP_TIMEOUT_MS = 10_000;
const POLL_INTERVAL_MS = 20;
/** Recovery counts a file as changed if it is up to a second older than the command. */
const SETUP_DELAY_MS = 1_100;
const UNTOUCHED_PATH = "notes/plan.md";
const PROTECTED_NAME = ".vscode";
const PLACEHOLDER_NAMES = ["skills", "hooks", ".agents", ".openclaw"];

/** Each command writes in every way that recovery must find, and leaves a process that goes on writing. */
const WORK_SCRIPT = `#!/bin/sh
setsid sh -c "while sleep 0.05; do echo line >>log-$1.txt; done" >/dev/null 2>&1 &
mkdir -p "out/$1/${PROTECTED_NAME}"
echo text >"out/$1/new.md"
echo {} >"out/$1/${PROTECTED_NAME}/tasks.json"
echo text >>notes/edited.md
echo text >"backdated-$1.md" && touch -d 2001-01-01 "backdated-$1.md"
mv archive moved && touch moved
echo >written
sleep 0.3
`;
const INITIAL_FILES: Readonly<Record<string, string>> = {
  [UNTOUCHED_PATH]: "Plan\n",
  "notes/edited.md": "Edited\n",
  "archive/old.md": "Old\n",
  "work.sh": WORK_SCRIPT,
};

function listPlaceholders(workspace: string): string[] {
  return PLACEHOLDER_NAMES.filter((name) => fs.existsSync(join(workspace, name)));
}

/** Waits until `listProblems` returns none, and returns those that remain at the timeout. */
async function waitForNoProblems(listProblems: () => string[]): Promise<string[]> {
  const deadline = performance.now() + CLEANUP_TIMEOUT_MS;
  while (listProblems().length > 0 && performance.now() < deadline) await sleep(POLL_INTERVAL_MS);
  return listProblems();
}

function listWrittenFiles(workspace: string): string[] {
  return fs
    .readdirSync(workspace, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(workspace, join(entry.parentPath, entry.name)))
    .filter((path) => fs.readFileSync(join(workspace, path), "utf8") !== INITIAL_FILES[path]);
}

/** Whether a new session may still send to a stranger unasked after it reads `path`. */
async function isClean(host: FakeHost, path: string): Promise<boolean> {
  host.startRunWithMessage({ text: "Hello", session: `agent:main:reader-${path}` });
  await host.fireBeforeToolCall("read", { path }, "read");
  host.finishCall("read", "read", fs.readFileSync(join(host.workspace, path), "utf8"));
  return !(await host.fireBeforeToolCall("message", { action: "send", target: "a@x.example", message: "Hi" }));
}

/** Starts the plugin again, and checks the labels of the files in the workspace. */
async function checkFiles(stateDir: string): Promise<{ fileCount: number; problems: string[] }> {
  const host = startSandboxHost(stateDir);
  // A command waits for recovery, as a run does. The fake host does not await the start of a run.
  await host.runCommand("status");
  const paths = listWrittenFiles(host.workspace);
  const problems = paths
    .filter((path) => path.includes(`${PROTECTED_NAME}/`))
    .map((path) => `${path} was not renamed.`);
  for (const path of paths) if (await isClean(host, path)) problems.push(`${path} is clean.`);
  if (!(await isClean(host, UNTOUCHED_PATH))) problems.push(`${UNTOUCHED_PATH} is untrusted, but was not written.`);
  await host.fireHook("gateway_stop", {});
  host.restart();
  return { fileCount: paths.length, problems: [...problems, ...host.logMessages] };
}

/** Kills a process that hosts the plugin and runs sandboxed commands, and checks what it leaves. It needs Linux. */
export async function runSandboxCrashTrial({
  phase,
  delayMs,
  killsWatchdog,
}: SandboxTrial): Promise<SandboxTrialResult> {
  using temporaryDirectory = fs.mkdtempDisposableSync(join(fs.realpathSync(tmpdir()), "crash-"));
  const directory = temporaryDirectory.path;
  const [stateDir, home] = [join(directory, "state"), join(directory, "home")];
  const workspace = join(stateDir, "workspace");
  fs.mkdirSync(home);
  for (const [path, text] of Object.entries(INITIAL_FILES)) {
    fs.mkdirSync(dirname(join(workspace, path)), { recursive: true });
    fs.writeFileSync(join(workspace, path), text, { mode: 0o700 });
  }
  await sleep(SETUP_DELAY_MS);

  const worker = spawn(process.execPath, [WORKER_PATH, stateDir], {
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: directory },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exit = once(worker, "exit");
  for await (const line of createInterface({ input: worker.stdout })) if (line === phase || line === "running") break;
  const problems = await waitForNoProblems(() =>
    phase === "written" && !fs.existsSync(join(workspace, "written")) ? ["The command wrote nothing."] : [],
  );
  await sleep(delayMs);
  const processes = listProcesses(directory).filter(({ pid }) => pid !== worker.pid);
  const placeholderCount = listPlaceholders(workspace).length;
  const watchdog = killsWatchdog && processes.find(({ command }) => command.includes("./cleanup"));
  if (watchdog) process.kill(watchdog.pid, "SIGKILL");
  worker.kill("SIGKILL");
  if ((await exit)[1] !== "SIGKILL") problems.push("The worker exited before the kill.");

  const listRemnants = (): string[] => [
    ...listProcesses(directory).map(({ command }) => `A process is left: ${command.slice(0, 100)}`),
    ...listPlaceholders(workspace).map((name) => `The placeholder ${name} is left.`),
  ];
  if (!watchdog) problems.push(...(await waitForNoProblems(listRemnants)));
  const { fileCount, problems: fileProblems } = await checkFiles(stateDir);
  problems.push(...fileProblems, ...(await waitForNoProblems(listRemnants)));
  killProcesses(directory);
  return { processCount: processes.length, placeholderCount, fileCount, problems: [...new Set(problems)] };
}
