import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { buildDataInChildProcess, ReportCache } from "../../../src/plugin/control-ui/report-cache.ts";
import { createHarness, createTemporaryDirectory } from "../../support/harness.ts";
import { MEMORY_INJECTION_STEPS } from "../../support/ledgers.ts";

const PACKAGE_DIRECTORY = join(import.meta.dirname, "../../..");
const BUILD_DURATION_MS = 1_000;
const POLL_OPTIONS = { timeout: 60_000 };

/** Each build takes `BUILD_DURATION_MS` of fake time, and returns its own number. */
function createFakeCache() {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const directory = createTemporaryDirectory();
  let buildCount = 0;
  const buildData = vi.fn(() => new Promise((resolve) => setTimeout(resolve, BUILD_DURATION_MS, `${++buildCount}`)));
  const changeLedger = () => appendFileSync(join(directory, "ledger.mdb"), "x");
  return { cache: new ReportCache(directory, buildData), buildData, changeLedger };
}

function createRealCache(ledgerDirectory) {
  return new ReportCache(ledgerDirectory, () => buildDataInChildProcess(PACKAGE_DIRECTORY, ledgerDirectory));
}

test("requests never wait for a build, and start no other while the ledger is unchanged", async () => {
  const { cache, buildData } = createFakeCache();
  expect([cache.getBuild().dataJson, cache.getBuild().dataJson]).toEqual([undefined, undefined]);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(cache.getBuild().dataJson).toBe("1");
  expect(buildData).toHaveBeenCalledOnce();
});

test("a change during a build is picked up after the cooldown", async () => {
  const { cache, buildData, changeLedger } = createFakeCache();
  cache.getBuild();
  changeLedger();
  await vi.advanceTimersByTimeAsync(2 * BUILD_DURATION_MS);
  cache.getBuild();
  expect(buildData).toHaveBeenCalledOnce();
  await vi.advanceTimersByTimeAsync(BUILD_DURATION_MS);
  expect(cache.getBuild().dataJson).toBe("1");
  await vi.advanceTimersByTimeAsync(BUILD_DURATION_MS);
  expect(cache.getBuild().dataJson).toBe("2");
});

test("a child process reads a ledger that is open for writing", async () => {
  const cache = createRealCache(createHarness().applySteps(MEMORY_INJECTION_STEPS).ledgerDirectory);
  await expect.poll(() => cache.getBuild().dataJson, POLL_OPTIONS).toContain('"outcome":"stopped"');
});

test("a build that fails names the cause", async () => {
  const directory = createTemporaryDirectory();
  const cache = createRealCache(directory);
  await expect
    .poll(() => cache.getBuild().error, POLL_OPTIONS)
    .toContain(`The report cannot be built. There is no ledger in ${directory}.`);
});
