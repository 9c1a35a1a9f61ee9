import { distance } from "fastest-levenshtein";
import type { ChatCommand } from "../analysis/host-port.ts";
import type { Guard } from "../guard/guard.ts";
import { findCommandRefusal } from "../policy/owner-commands.ts";
import { toCodeSpan } from "../presentation/escape.ts";
import { GRANT_SUBCOMMANDS } from "./grants.ts";
import { createOutageCheck, formatDoctorReport, HEALTH_SUBCOMMANDS } from "./health.ts";
import { MODE_SUBCOMMANDS } from "./modes.ts";
import { RESTORE_SUBCOMMANDS } from "./restore.ts";
import { STATUS_SUBCOMMANDS } from "./status.ts";
import type { Subcommand } from "./subcommand.ts";
import { SUGGEST_SUBCOMMANDS } from "./suggest.ts";
import { TRUST_SUBCOMMANDS } from "./trust.ts";
import { WHY_SUBCOMMANDS } from "./why.ts";

const SUBCOMMANDS: ReadonlyMap<string, Subcommand> = new Map(
  Object.entries({
    ...STATUS_SUBCOMMANDS,
    ...HEALTH_SUBCOMMANDS,
    ...WHY_SUBCOMMANDS,
    ...TRUST_SUBCOMMANDS,
    ...RESTORE_SUBCOMMANDS,
    ...GRANT_SUBCOMMANDS,
    ...SUGGEST_SUBCOMMANDS,
    ...MODE_SUBCOMMANDS,
  }),
);

const MIN_MISSPELLING_CHARS = 2;
const MAX_MISSPELLING_CHARS = 19;
const MAX_EDIT_DISTANCE = 2;
const MAX_ECHOED_COMMAND_CHARS = 40;

function formatHelp(unknownName: string): string {
  const suggestion = [...SUBCOMMANDS].find(
    ([name]) =>
      unknownName.length >= MIN_MISSPELLING_CHARS &&
      unknownName.length <= MAX_MISSPELLING_CHARS &&
      (name.startsWith(unknownName) || distance(name, unknownName) <= Math.min(MAX_EDIT_DISTANCE, name.length - 2)),
  );
  const errorLines =
    unknownName === "help"
      ? []
      : [
          `There is no ${toCodeSpan(`/guard ${unknownName}`, MAX_ECHOED_COMMAND_CHARS)}.${suggestion ? ` Did you mean \`/guard ${suggestion[1].usage}\`?` : ""}`,
        ];
  return [
    ...errorLines,
    ...Array.from(SUBCOMMANDS.values(), ({ usage, description }) => `\`/guard ${usage}\` ${description}`),
  ].join("\n");
}

const NON_OWNER_REFUSAL = "`/guard` is for the owner alone.";
const REFUSALS = {
  "self-chat": (consoles: string): string =>
    `In a chat with yourself the agent's messages look like yours, so the guard can be loosened only from ${consoles}.`,
  "needs-operator": (consoles: string): string =>
    `\`/guard off\` works only from ${consoles}. Here, \`/guard pause 30m\` stops the prompts for a while.`,
};
const MAX_COMMAND_CHARS = 2_000;

function parseCommand(args: string): { name: string; argument: string } {
  const text = args
    .replace(/\p{Cf}/gu, "")
    .trim()
    .slice(0, MAX_COMMAND_CHARS);
  const [, word = "", argument = ""] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
  return { name: word.toLowerCase().replace(/[.!?]$/, "") || "status", argument };
}

/**
 * Executes a `/guard` command and returns its response. It is recorded, and flushed before the response is returned.
 */
export function runCommand(guard: Guard, command: ChatCommand): string {
  const { name, argument } = parseCommand(command.args);
  const { session, owner: isOwner, surface } = command;
  const subcommand = SUBCOMMANDS.get(name);
  if (isOwner && !subcommand) return formatHelp(name);
  let text = NON_OWNER_REFUSAL;
  try {
    guard.execute(function* (context) {
      yield { type: "command", session, name: subcommand ? name : "", owner: isOwner };
      if (!isOwner || !subcommand) return;
      const refusal = findCommandRefusal(surface, subcommand.getPolicyEffect?.(argument) ?? "none");
      const response = refusal
        ? REFUSALS[refusal](guard.profile.wording.consoles)
        : subcommand.execute({ ...context, command, argument, descriptors: guard.descriptors });
      text = typeof response === "string" ? response : yield* response;
    }, isOwner);
    return text;
  } catch (error) {
    return isOwner
      ? formatDoctorReport([createOutageCheck(error, guard.profile), ...(command.checks ?? [])])
      : NON_OWNER_REFUSAL;
  }
}
