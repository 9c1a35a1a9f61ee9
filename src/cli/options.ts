import { type Command, InvalidArgumentError } from "commander";
import { getCliHost } from "./host.ts";

export function parsePreset(value: string): string {
  if (!/^(?:balanced|strict)$/i.test(value.trim()))
    throw new InvalidArgumentError("Allowed choices are balanced, strict.");
  return value.trim().toLowerCase();
}

export function parseCount(value: string): number {
  if (!/^#?\d{1,9}$/.test(value.trim())) throw new InvalidArgumentError("It must be a whole number.");
  return Number(value.replace("#", ""));
}

export function collectListOption(value: string, previousValues: readonly string[] = []): string[] {
  return [...previousValues, ...value.split(",")];
}

export function addLedgerCommand(
  program: Command,
  name: string,
  description: string,
  examples: readonly string[],
): Command {
  return program
    .command(name)
    .description(description)
    .option(
      "--ledger <dir>",
      `the ledger's folder (default: provenance-guard in ${getCliHost().profile.wording.hostName}'s state folder)`,
    )
    .addHelpText(
      "after",
      `\nExamples:\n${examples.map((example) => `  provenance-guard ${name} ${example}`.trimEnd()).join("\n")}`,
    );
}

export function addPolicyOptions(command: Command): Command {
  return command
    .option("--preset <name>", "judge the past under balanced or strict", parsePreset)
    .option(
      "--policy <file>",
      `judge the past under this plugin config, or this whole ${getCliHost().profile.config.fileName}`,
    );
}

export function addPeriodOptions(command: Command): Command {
  return command
    .option("--since <time>", 'from then on: 30m, 2h, 7d, yesterday, 2026-03-14 or "2026-03-14 09:30"')
    .option("--until <time>", "up to then");
}
