import type { ProgramDescriptor, ProgramTable } from "../actions/shell/descriptor.ts";
import { GUARD_CLI_DESCRIPTOR } from "../actions/shell/programs/guard.ts";
import type { CommandLineProfile } from "../common/host-profile.ts";

const INSPECT_DESCRIPTOR: ProgramDescriptor = {
  switches: "--all --deep --usage --verbose --enabled --eligible --probe --plain --runtime --follow",
  flags: { value: "--limit --agent --active --id --channel --query --max-results" },
};
const ACCOUNT_READ_DESCRIPTOR: ProgramDescriptor = { ...INSPECT_DESCRIPTOR, does: "account" };
const CONFIG_DESCRIPTOR: ProgramDescriptor = { does: "config", anyFlag: true, flags: { text: "-m --message --text" } };
const INSTALL_DESCRIPTOR: ProgramDescriptor = { does: "install", anyFlag: true };
const GUARD_DESCRIPTOR: ProgramDescriptor = { does: "guard", anyFlag: true, flags: { text: "--params" } };
/** `setup` can add an owner, so it changes the guard. */
const OWN_CLI_DESCRIPTOR: ProgramDescriptor = {
  ...GUARD_CLI_DESCRIPTOR,
  commands: { ...GUARD_CLI_DESCRIPTOR.commands, setup: GUARD_DESCRIPTOR },
};
const SEARCH_DESCRIPTOR: ProgramDescriptor = { ...INSPECT_DESCRIPTOR, does: "search" };

/** Describes a command group whose subcommands change the host's config, except for those in `commands`. */
function describeConfigGroup(commands: ProgramDescriptor["commands"]): ProgramDescriptor {
  return { ...CONFIG_DESCRIPTOR, commands: { "list ls status info show check": INSPECT_DESCRIPTOR, ...commands } };
}

const JOB_DESCRIPTOR: ProgramDescriptor = {
  does: "schedule",
  anyFlag: true,
  flags: { text: "--message --system-event --description", recipient: "--to", url: "--webhook", line: "--command" },
};

const MESSAGE_DESCRIPTOR: ProgramDescriptor = {
  does: "send",
  switches: "--silent --dry-run --force-document",
  flags: {
    recipient: "-t --target --targets",
    text: "-m --message --poll-question --poll-option",
    upload: "--media",
    value: "--channel --account --reply-to --thread-id",
  },
};

/** OpenClaw's CLIs. Every built-in subcommand is listed, because an unlisted one is only a run. */
export const OPENCLAW_PROGRAMS: ProgramTable = {
  openclaw: {
    ...CONFIG_DESCRIPTOR,
    syntax: "host",
    switches: "--json --no-color --dev",
    flags: { value: "--profile --log-level --timeout", secret: "--token --password", url: "--url" },
    when: { "-h --help -V -v --version": { does: "nothing", operands: ["code"] } },
    commands: {
      "status health help": INSPECT_DESCRIPTOR,
      "logs audit transcripts directory": ACCOUNT_READ_DESCRIPTOR,
      docs: SEARCH_DESCRIPTOR,
      doctor: {
        when: { "--fix --repair --force --yes --generate-gateway-token": { does: "config" } },
        switches: "--deep --non-interactive --lint",
      },
      security: describeConfigGroup({ audit: { ...INSPECT_DESCRIPTOR, when: { "--fix": { does: "config" } } } }),
      sessions: { ...ACCOUNT_READ_DESCRIPTOR, commands: { "cleanup compact delete reset": CONFIG_DESCRIPTOR } },
      memory: describeConfigGroup({ search: { ...INSPECT_DESCRIPTOR, does: "account" } }),
      config: describeConfigGroup({
        get: { does: "credentials" },
        "file schema validate": INSPECT_DESCRIPTOR,
        "set patch": { ...CONFIG_DESCRIPTOR, operands: ["value", "text"] },
      }),
      plugins: describeConfigGroup({
        "inspect doctor": INSPECT_DESCRIPTOR,
        search: SEARCH_DESCRIPTOR,
        "install update": INSTALL_DESCRIPTOR,
      }),
      "skills hooks": describeConfigGroup({
        "search verify": SEARCH_DESCRIPTOR,
        "install update workshop": INSTALL_DESCRIPTOR,
      }),
      "gateway daemon": describeConfigGroup({
        "health probe usage-cost stability": INSPECT_DESCRIPTOR,
        call: GUARD_DESCRIPTOR,
      }),
      "approvals exec-approvals": describeConfigGroup({
        "get pending": ACCOUNT_READ_DESCRIPTOR,
        "resolve approve deny": GUARD_DESCRIPTOR,
      }),
      channels: describeConfigGroup({ capabilities: INSPECT_DESCRIPTOR, logs: ACCOUNT_READ_DESCRIPTOR }),
      models: describeConfigGroup({ "aliases fallbacks image-fallbacks": describeConfigGroup({}) }),
      agents: describeConfigGroup({ bindings: INSPECT_DESCRIPTOR }),
      nodes: describeConfigGroup({ "describe pending": { ...ACCOUNT_READ_DESCRIPTOR, flags: { value: "--node" } } }),
      sandbox: describeConfigGroup({ explain: INSPECT_DESCRIPTOR }),
      system: describeConfigGroup({
        presence: INSPECT_DESCRIPTOR,
        heartbeat: describeConfigGroup({ last: ACCOUNT_READ_DESCRIPTOR }),
      }),
      tasks: describeConfigGroup({ audit: ACCOUNT_READ_DESCRIPTOR }),
      "devices pairing mcp browser backup secrets exec-policy node fleet worktrees telemetry": describeConfigGroup({}),
      "setup crestodian onboard configure claws database migrate triage completion acp promos infer capability users connect worker attach tui resume terminal chat dns qa proxy webhooks clawbot openclaw":
        CONFIG_DESCRIPTOR,
      // Subcommands of bundled plugins that change config or arbitrary files.
      "path policy file-transfer": CONFIG_DESCRIPTOR,
      update: { ...INSTALL_DESCRIPTOR, commands: { status: INSPECT_DESCRIPTOR } },
      "reset uninstall": GUARD_DESCRIPTOR,
      "dashboard qr": { ...CONFIG_DESCRIPTOR, implies: { read: ["~/.openclaw/openclaw.json"] } },
      agent: CONFIG_DESCRIPTOR,
      "cron automations": {
        ...CONFIG_DESCRIPTOR,
        records: "job",
        commands: {
          "status list get show runs": ACCOUNT_READ_DESCRIPTOR,
          "add create": { ...JOB_DESCRIPTOR, operands: ["text"] },
          "edit enable run": { ...JOB_DESCRIPTOR, operands: ["id"] },
          "rm remove delete disable": { does: "destroy", operands: ["id"] },
        },
      },
      message: {
        does: "interpret",
        commands: {
          "send broadcast poll edit": MESSAGE_DESCRIPTOR,
          "read search reactions pins": {
            ...ACCOUNT_READ_DESCRIPTOR,
            flags: { value: "-t --target --channel --limit --query --before --after --guild-id" },
          },
          react: {
            ...MESSAGE_DESCRIPTOR,
            flags: { ...MESSAGE_DESCRIPTOR.flags, value: "--channel --account --message-id --emoji" },
          },
        },
      },
      guard: OWN_CLI_DESCRIPTOR,
    },
  },
  "provenance-guard": OWN_CLI_DESCRIPTOR,
  clawhub: {
    ...INSTALL_DESCRIPTOR,
    flags: { value: "--workdir --dir" },
    commands: {
      "search explore inspect": SEARCH_DESCRIPTOR,
      "list whoami": INSPECT_DESCRIPTOR,
      "publish sync skill": {
        does: "send",
        switches: "--all --dry-run",
        flags: { value: "--slug --name --version --tags --bump", text: "--changelog" },
        operands: ["upload"],
        fallback: "./",
      },
    },
  },
};

export const COMMAND_LINE_PROFILE: CommandLineProfile = {
  programNames: Object.keys(OPENCLAW_PROGRAMS),
  guardArgumentsPattern: [
    String.raw`plugins\W{1,8}(?:disable|uninstall)\W{1,8}provenance-guard`,
    String.raw`config\W{1,8}(?:un)?set\W{1,8}plugins(?!\.entries\.(?!provenance))`,
    String.raw`gateway\W{1,8}call`,
    String.raw`approvals\W{1,8}resolve`,
  ].join("|"),
  pluginSubcommandPattern: "^(?:plugins|config|$)",
  pluginSelectors: [
    // The `plugins` section controls which plugins load. An individual plugin's entry does not.
    {
      subcommandPattern: "^config",
      argumentPattern: String.raw`^\[?["']?plugins(?!\.entries\.[\w-]+)|["'{]\s*plugins["']?\s*:`,
    },
    { subcommandPattern: "^plugins(?! update$)", argumentPattern: "^--all$" },
  ],
  reactionSubcommand: "message react",
  approvalCommand: "/approve",
};
