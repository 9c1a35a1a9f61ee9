import { cpus } from "node:os";
import { UsageError } from "../../src/cli/action.ts";
import type { FakeHost } from "../../test/support/fake-host.ts";
import { printTable } from "../table.ts";
import { measureForensics } from "./forensics.ts";
import { measureGateway } from "./gateway.ts";
import { createPopulatedHost, measureGrowth } from "./growth.ts";
import { measureHooks, measureRecording } from "./hooks.ts";
import { measureImport } from "./import.ts";
import { measureLimits } from "./limits.ts";
import { measureOperations } from "./operations.ts";
import { measureReplies } from "./replies.ts";
import { measureSandbox } from "./sandbox.ts";
import { measureSizes } from "./sizes.ts";
import type { Measurement } from "./timing.ts";

function formatMeasurementRow({ label, value, reference = "", ratio, maxRatio }: Measurement): string[] {
  const verdict =
    ratio === undefined || maxRatio === undefined ? "" : `${ratio <= maxRatio ? "met" : "MISSED"} (${maxRatio})`;
  return [label, value, reference, ratio?.toFixed(2) ?? "", verdict];
}

function printMeasurements(name: string, measurements: readonly Measurement[]): void {
  printTable([name, "Measured", "Reference", "Ratio", "Target"], measurements.map(formatMeasurementRow));
}

function describeMachine(): string {
  return `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}.`;
}

export async function reportSandbox(): Promise<void> {
  console.log(`${describeMachine()}\n`);
  printMeasurements("sandbox", await measureSandbox());
}

export async function reportSpeed(selectedParts: readonly string[], { events }: { events: number }): Promise<void> {
  let hosts: [large: FakeHost, small: FakeHost] | undefined;
  const getHosts = (): [FakeHost, FakeHost] => (hosts ??= [createPopulatedHost(events), createPopulatedHost(10_000)]);
  const parts: Record<string, () => Measurement[] | Promise<Measurement[]>> = {
    hooks: measureHooks,
    recording: measureRecording,
    limits: measureLimits,
    replies: measureReplies,
    forensics: () => measureForensics(...getHosts()),
    growth: () => measureGrowth(...getHosts()),
    operations: () => measureOperations(...getHosts()),
    import: () => measureImport(events),
    sizes: measureSizes,
    gateway: measureGateway,
  };
  const unknownPart = selectedParts.find((name) => !(name in parts));
  if (unknownPart)
    throw new UsageError(`There is no part ${unknownPart}. The parts are ${Object.keys(parts).join(", ")}.`);
  console.log(`${describeMachine()} The large ledger has about ${events} events.\n`);
  try {
    for (const [name, measure] of Object.entries(parts)) {
      if (selectedParts.length === 0 || selectedParts.includes(name)) printMeasurements(name, await measure());
    }
  } finally {
    for (const host of hosts ?? []) host.close();
  }
}
