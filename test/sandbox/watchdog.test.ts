import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { killProcesses, listProcesses } from "../../bench/crash/processes.ts";
import { SKIP_SANDBOX_TESTS } from "../support/sandbox-availability.ts";
import { createDirectory } from "./helpers.ts";

const RUNTIME_URL = new URL("../../src/sandbox/runtime.ts", import.meta.url).href;
const WORKER_SCRIPT = `
const { SandboxManager } = await import("@anthropic-ai/sandbox-runtime");
const { startRuntime } = await import(process.argv[1]);
const { initialize } = SandboxManager;
SandboxManager.initialize = async (config) => {
  await initialize(config);
  console.log("initialized");
  process.kill(process.pid, "SIGSTOP");
};
await startRuntime({ directory: process.env.TMPDIR + "/state", authorizeRequest: () => ({ isAllowed: true }) });`;

test.skipIf(SKIP_SANDBOX_TESTS || process.platform !== "linux")(
  "SIGKILL right after the library starts its bridge leaves no process",
  async () => {
    const directory = createDirectory();
    onTestFinished(() => killProcesses(directory));
    const worker = spawn(process.execPath, ["--input-type=module", "-e", WORKER_SCRIPT, RUNTIME_URL], {
      env: { PATH: process.env.PATH, TMPDIR: directory },
    });
    await once(worker.stdout, "data");
    expect(listProcesses(directory).some(({ command }) => command.includes("socat"))).toBe(true);
    worker.kill("SIGKILL");
    await expect.poll(() => listProcesses(directory), { timeout: 10_000 }).toEqual([]);
  },
);
