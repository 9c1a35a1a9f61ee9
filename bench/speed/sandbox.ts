import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { PLUGIN_ID } from "../../src/plugin/api.ts";
import { ChangeTracker, Checkpoints } from "../../src/sandbox/index.ts";
import { FakeHost } from "../../test/support/fake-host.ts";
import { runShell, runThroughLibrary, runThroughPlugin, startLibrary, startTaintedTurn } from "./sandbox-commands.ts";
import { createComparison, formatDuration, type Measurement, Samples } from "./timing.ts";

const FILE_COUNTS = [100, 100_000];
const FILES_PER_DIRECTORY = 100;
const ROUND_COUNT = 6;
const SAMPLES_PER_ROUND = 12;
const MAX_COMMAND_RATIO = 1.2;
const MAX_STALL_MS = 20;
const NANOSECONDS_PER_MS = 1e6;

async function measureDuration(operation: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await operation();
  return performance.now() - startMs;
}

async function addSamples(samples: Samples, operation: () => Promise<unknown>): Promise<Samples> {
  for (let index = 0; index < SAMPLES_PER_ROUND; index++) samples.addSample(await measureDuration(operation));
  return samples;
}

async function createWorkspace(workspace: string, fileCount: number): Promise<void> {
  for (let index = 0; index < fileCount; index++) {
    const directory = join(workspace, String(Math.floor(index / FILES_PER_DIRECTORY)));
    if (index % FILES_PER_DIRECTORY === 0) mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `${index}.txt`), `content ${index}\n`);
  }
  for (const name of [".env", "AGENTS.md"]) writeFileSync(join(workspace, name), "content\n");
  const options = "-c core.bigFileThreshold=1 -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com";
  await runShell(`git init -q && git ${options} add -A && git ${options} commit -qm initial`, workspace);
}

interface CommandSamples {
  /** The first command after the plugin starts, which also starts and probes the sandbox. */
  readonly startup: Samples;
  /** The first command of a later turn, which also creates the turn's checkpoint. */
  readonly turnStart: Samples;
  readonly command: Samples;
  /** The longest event-loop stall of each round, after its first command. */
  readonly stall: Samples;
  readonly library: Samples;
}

async function samplePlugin(host: FakeHost, samples: CommandSamples): Promise<void> {
  const runCommand = (): Promise<void> => runThroughPlugin(host);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  try {
    startTaintedTurn(host);
    samples.startup.addSample(await measureDuration(runCommand));
    startTaintedTurn(host);
    delay.enable();
    samples.turnStart.addSample(await measureDuration(runCommand));
    await addSamples(samples.command, runCommand);
    samples.stall.addSample(delay.max / NANOSECONDS_PER_MS);
  } finally {
    delay.disable();
    host.endRun();
    await host.fireHook("gateway_stop", {});
    host.restart();
  }
}

async function sampleLibrary(workspace: string, samples: Samples): Promise<void> {
  await using _library = await startLibrary(workspace);
  await runThroughLibrary(workspace);
  await addSamples(samples, () => runThroughLibrary(workspace));
}

async function measureCommands(host: FakeHost, label: string): Promise<Measurement[]> {
  const samples: CommandSamples = {
    startup: new Samples(),
    turnStart: new Samples(),
    command: new Samples(),
    stall: new Samples(),
    library: new Samples(),
  };
  // The library is a singleton, so the two sides alternate.
  for (let round = 0; round < ROUND_COUNT; round++) {
    await samplePlugin(host, samples);
    await sampleLibrary(host.workspace, samples.library);
  }
  const compareWithLibrary = (name: string, { median }: Samples, maxRatio?: number): Measurement =>
    createComparison(`${name}, ${label}`, median, "the library's wrap and run", samples.library.median, maxRatio);
  return [
    compareWithLibrary("Sandboxed command", samples.command, MAX_COMMAND_RATIO),
    compareWithLibrary("First command of a turn", samples.turnStart),
    {
      label: `First command after a start, slowest, ${label}`,
      value: formatDuration(samples.startup.getPercentile(1)),
    },
    createComparison(
      `Longest event-loop stall, ${label}`,
      samples.stall.getPercentile(1),
      "the limit",
      MAX_STALL_MS,
      1,
    ),
  ];
}

async function measureSnapshots(directory: string, workspace: string, label: string): Promise<Measurement[]> {
  const gitStatusMs = (await addSamples(new Samples(), () => runShell("git status --porcelain", workspace))).median;
  const checkpoints = new Checkpoints({ directory: join(directory, "checkpoints") });
  const editFile = (): void => writeFileSync(join(workspace, "output"), String(performance.now()));
  const measureSearch = async (isExhaustive: boolean): Promise<number> => {
    const samples = await addSamples(new Samples(), async () => {
      const tracking = await new ChangeTracker().start([workspace]);
      editFile();
      await tracking.finish({ depth: isExhaustive ? "exhaustive" : "events" });
    });
    return samples.median;
  };
  const createCheckpoint = (): Promise<string> => {
    editFile();
    return checkpoints.create([workspace]);
  };
  const durationsMs = {
    "Change search": await measureSearch(false),
    "Exhaustive change search": await measureSearch(true),
    "First checkpoint": await measureDuration(createCheckpoint),
    "Later checkpoint": (await addSamples(new Samples(), createCheckpoint)).median,
  };
  await checkpoints.close();
  return Object.entries(durationsMs).map(([what, durationMs]) =>
    createComparison(`${what}, ${label}`, durationMs, "git status", gitStatusMs),
  );
}

/**
 * Measures sandboxed commands through the plugin's hooks beside the library alone, and the change search and
 * checkpoints beside `git status`. The host's state is in the system's temporary directory, so commands get a private
 * one, and the figures exclude the tracking of a shared `/tmp`.
 */
export async function measureSandbox(fileCounts: readonly number[] = FILE_COUNTS): Promise<Measurement[]> {
  const measurements: Measurement[] = [];
  const [originalDirectory, originalHome] = [process.cwd(), process.env.HOME];
  for (const fileCount of fileCounts) {
    const directory = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-bench-")));
    // The library searches the working directory on each wrap. An empty one is its cheapest case.
    process.env.HOME = join(directory, "home");
    mkdirSync(process.env.HOME);
    process.chdir(process.env.HOME);
    const host = new FakeHost({ plugins: { entries: { [PLUGIN_ID]: { config: { sandbox: "auto" } } } } });
    const label = `${fileCount.toLocaleString("en-US")} files`;
    try {
      await createWorkspace(host.workspace, fileCount);
      measurements.push(...(await measureCommands(host, label)));
      measurements.push(...(await measureSnapshots(directory, host.workspace, label)));
    } finally {
      host.close();
      process.chdir(originalDirectory);
      process.env.HOME = originalHome;
      rmSync(directory, { recursive: true, force: true });
    }
  }
  return measurements;
}
