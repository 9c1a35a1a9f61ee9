import { expect, test } from "vitest";
import { runSandboxCrashTrial } from "../../../bench/crash/sandbox-kill.ts";
import { SKIP_SANDBOX_TESTS } from "../../support/sandbox-availability.ts";

test.skipIf(SKIP_SANDBOX_TESTS || process.platform !== "linux").each([
  ["the host", false],
  ["the host and the watchdog", true],
])("SIGKILL of %s leaves no sandboxed process, placeholder or clean written file", async (_name, killsWatchdog) => {
  const result = await runSandboxCrashTrial({ phase: "written", delayMs: 0, killsWatchdog });
  expect(result.problems).toEqual([]);
  expect(result.processCount).toBeGreaterThan(0);
  expect(result.placeholderCount).toBeGreaterThan(0);
  expect(result.fileCount).toBeGreaterThan(5);
});
