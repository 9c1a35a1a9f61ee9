import { parseDuration } from "../common/duration.ts";
import { type Mode, Preset } from "../events/event.ts";
import { MAX_PAUSE_MS, type PolicyEffect } from "../policy/owner-commands.ts";
import { formatDuration } from "../presentation/format.ts";
import type { Subcommand } from "./subcommand.ts";

const MODE_DESCRIPTIONS: Record<Mode, string> = {
  enforce: "Enforcing: risky calls are asked about or blocked.",
  shadow: "Shadow mode: only hard blocks hold. `/guard status` shows what would have been asked or blocked.",
  off: "The guard is off: nothing is blocked. Sessions used from now on are untrusted once it is back on.",
};

const MODE_EFFECTS: Record<Mode, PolicyEffect> = { enforce: "none", shadow: "relaxes", off: "disables" };

function createModeSubcommand(mode: Mode, description: string): Subcommand {
  return {
    usage: mode,
    description,
    getPolicyEffect: () => MODE_EFFECTS[mode],
    *execute(context) {
      const { argument } = context;
      if (argument)
        return `\`/guard ${mode}\` takes nothing after it.${mode === "enforce" ? "" : " For a while only, use `/guard pause 30m`."} Nothing changed.`;
      yield { type: "setting", mode };
      return MODE_DESCRIPTIONS[mode];
    },
  };
}

export const MODE_SUBCOMMANDS: Record<string, Subcommand> = {
  enforce: createModeSubcommand("enforce", "ask and block; also ends a pause"),
  shadow: createModeSubcommand("shadow", "only record what would happen"),
  off: createModeSubcommand("off", "lift even the hard blocks"),
  pause: {
    usage: "pause 30m",
    description: "no prompts for a while",
    getPolicyEffect: () => "relaxes",
    *execute(context) {
      const { effectivePolicy, at, argument } = context;
      const durationMs = parseDuration(argument);
      if (!durationMs || durationMs > MAX_PAUSE_MS)
        return "Say for how long, with a unit and up to a day: `/guard pause 30m` or `/guard pause 2h`. Nothing changed.";
      if (effectivePolicy.mode === "off") return "The guard is off, so there is nothing to pause.";
      yield { type: "setting", pausedUntil: at + durationMs };
      return `Paused for ${formatDuration(durationMs)}; hard blocks still hold. It ends by itself, or with \`/guard enforce\`.`;
    },
  },
  preset: {
    usage: "preset strict",
    description: "choose balanced or strict",
    getPolicyEffect: (argument) => (argument.toLowerCase() === "balanced" ? "relaxes" : "none"),
    *execute(context) {
      const { effectivePolicy, argument } = context;
      const { data: preset } = Preset.safeParse(argument.toLowerCase());
      if (!preset)
        return `The preset is ${effectivePolicy.preset}. To change it: \`/guard preset balanced\` or \`/guard preset strict\`.`;
      yield { type: "setting", preset };
      return `The preset is now ${preset}: ${preset === "strict" ? "what you did not choose is blocked, not asked about" : "you are asked about what you did not choose"}.`;
    },
  },
};
