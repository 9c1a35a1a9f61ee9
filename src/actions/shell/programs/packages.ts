import type { ProgramDescriptor, ProgramTable } from "../descriptor.ts";
import { NODE_TOOLS, PROJECT_TOOL_DESCRIPTOR, TASK_DESCRIPTOR } from "./project-tools.ts";

const PACKAGES_DESCRIPTOR: ProgramDescriptor = { does: "interpret", operands: ["package"], anyFlag: true };
const GRANT_DESCRIPTOR: ProgramDescriptor = { does: "interpret", irreversible: "share", operands: ["setting"] };
export const REGISTRY_DESCRIPTOR: ProgramDescriptor = { does: "web", operands: ["name"], switches: "--json" };

/** These files can specify another registry, or code for the package manager to load. */
const NPM_CONFIG_FILES = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".pnpmfile.cjs",
  ".pnpmfile.mjs",
  "pnpm-workspace.yaml",
  "bunfig.toml",
];
const NPM_CONFIG = { implies: { steers: NPM_CONFIG_FILES } };
/** For a subcommand that only some versions have. Other versions run the package script of that name. */
const SCRIPT_FALLBACK = { implies: { steers: [...NPM_CONFIG_FILES, "package.json"] } };

/** Any package other than the common project tools may be fetched from the registry. */
const NPX_DESCRIPTOR: ProgramDescriptor = {
  does: "interpret",
  operands: ["command"],
  switches: "-y --yes --no-install --no",
  flags: { code: "-p --package", line: "-c --call" },
  commands: { [NODE_TOOLS]: PROJECT_TOOL_DESCRIPTOR },
};

/**
 * Flags that only select or format. Some take a value in only some managers, so all are switches, and a value is parsed
 * as an operand.
 */
const QUERY_SWITCHES =
  "-g -a -l -r -P -D --all --json --global --long --parseable --recursive --prod --production --dev --no-optional --depth --omit --include --link --package-lock-only --lockfile-only --workspaces --include-workspace-root --only-projects --exclude-peers --compatible --no-table --format --sort-by --audit-level --level --groups --summary --pattern --top --searchlimit --no-description";
const LIST_DESCRIPTOR: ProgramDescriptor = { ...NPM_CONFIG, switches: QUERY_SWITCHES };
const VIEW_DESCRIPTOR: ProgramDescriptor = { ...REGISTRY_DESCRIPTOR, ...LIST_DESCRIPTOR };
const AUDIT_DESCRIPTOR: ProgramDescriptor = {
  ...VIEW_DESCRIPTOR,
  // `fix` is a subcommand even after the value of a flag.
  flags: { name: "--omit --include --audit-level --level --groups" },
  operands: ["code"],
  commands: { fix: { does: "interpret" }, signatures: VIEW_DESCRIPTOR },
};

/**
 * Shared by npm, pnpm, yarn and bun. All except npm run a package script for an unknown subcommand. Each lists its own
 * flags with a value, because a wrong arity before the subcommand would hide the real subcommand.
 */
const MANAGER_DESCRIPTOR: ProgramDescriptor = {
  ...NPM_CONFIG,
  does: "interpret",
  switches:
    "-v -s --silent --no-audit --no-fund --frozen-lockfile --immutable --prefer-offline --offline --ignore-scripts --legacy-peer-deps",
  when: { "-v": { does: "nothing", operands: ["code"] } },
  commands: {
    "test t start build lint typecheck format check dev": { does: "project" },
    version: { does: "project", operands: ["name"] },
    "run run-script": TASK_DESCRIPTOR,
    "install i ci add": { does: "project", operands: ["package"], switches: "--production --prod --omit" },
    "uninstall remove rm un r unlink update up upgrade link": PACKAGES_DESCRIPTOR,
    "exec x dlx": NPX_DESCRIPTOR,
    publish: { does: "interpret", anyFlag: true, implies: { upload: ["./"], recipient: ["npm"] } },
    "owner author access team org": { does: "interpret", commands: { "add grant set public": GRANT_DESCRIPTOR } },
    unpublish: { does: "interpret", discards: true },
  },
};

const BUN_SCRIPT_SUPPORT = { ...SCRIPT_FALLBACK, scripts: ".js .mjs .cjs .jsx .ts .mts .cts .tsx" };

/** `steers` lists the executable config of this pip entry point: the files from which it loads code. */
export function describePip(steers: string[]): ProgramDescriptor {
  const implies = { steers };
  return {
    does: "interpret",
    switches: "-v -q --verbose --quiet --disable-pip-version-check --no-color --no-cache-dir --system",
    when: { "-V": { does: "nothing", operands: ["code"], implies } },
    commands: {
      "list freeze check inspect tree": {
        implies,
        switches:
          "-o -u -e -l --outdated --uptodate --editable --local --user --all --pre --not-required --exclude-editable --include-editable",
        flags: { value: "--format --exclude" },
      },
      show: { implies, switches: "-f --files" },
      index: {
        does: "interpret",
        commands: { versions: { ...REGISTRY_DESCRIPTOR, implies, switches: "--json --pre" } },
      },
      cache: { does: "interpret", commands: { "dir info list": { implies } } },
      "install uninstall download": PACKAGES_DESCRIPTOR,
    },
  };
}

const APT_DESCRIPTOR: ProgramDescriptor = {
  does: "interpret",
  commands: {
    "list policy depends rdepends madison": { switches: "-a --installed --upgradable --all-versions" },
    "search show": { ...REGISTRY_DESCRIPTOR, switches: "-n --names-only" },
  },
};

const BREW_SWITCHES = "-q -v --quiet --verbose --json --formula --formulae --cask --casks --installed";
/** An operand that is a path or a URL would make Homebrew load that formula's Ruby code. */
const BREW_QUERY_DESCRIPTOR: ProgramDescriptor = {
  operands: ["name"],
  switches: `${BREW_SWITCHES} -1 -l -r -t -p --versions --full-name --multiple --pinned --installed-on-request --installed-as-dependency --tree --direct --recursive --include-build --all`,
};

/** Package managers. */
export const PACKAGE_PROGRAMS: ProgramTable = {
  npm: {
    ...MANAGER_DESCRIPTOR,
    flags: { value: "-w --workspace --loglevel" },
    commands: {
      ...MANAGER_DESCRIPTOR.commands,
      "ls list ll la why explain root prefix query": LIST_DESCRIPTOR,
      "view v info show search outdated whoami ping": VIEW_DESCRIPTOR,
      pkg: {
        does: "interpret",
        commands: { get: { ...LIST_DESCRIPTOR, implies: { steers: NPM_CONFIG_FILES, read: ["package.json"] } } },
      },
      "config c": {
        does: "interpret",
        commands: { get: { does: "credentials", commands: { "registry prefix cache": { operands: ["code"] } } } },
      },
      audit: AUDIT_DESCRIPTOR,
      token: {
        does: "credentials",
        commands: { create: GRANT_DESCRIPTOR, revoke: { does: "interpret", discards: true } },
      },
    },
  },
  pnpm: {
    ...MANAGER_DESCRIPTOR,
    switches: `${MANAGER_DESCRIPTOR.switches} -w --workspace-root -r --recursive`,
    flags: { value: "-F --filter --loglevel" },
    commands: {
      ...MANAGER_DESCRIPTOR.commands,
      [NODE_TOOLS]: PROJECT_TOOL_DESCRIPTOR,
      "ls list ll why root bin": LIST_DESCRIPTOR,
      licenses: { does: "interpret", commands: { "list ls": LIST_DESCRIPTOR } },
      outdated: VIEW_DESCRIPTOR,
      "view info show search": { ...VIEW_DESCRIPTOR, ...SCRIPT_FALLBACK },
      audit: AUDIT_DESCRIPTOR,
      token: { does: "credentials", ...SCRIPT_FALLBACK },
    },
  },
  yarn: {
    ...MANAGER_DESCRIPTOR,
    commands: {
      ...MANAGER_DESCRIPTOR.commands,
      [NODE_TOOLS]: PROJECT_TOOL_DESCRIPTOR,
      why: LIST_DESCRIPTOR,
      info: VIEW_DESCRIPTOR,
      list: { ...LIST_DESCRIPTOR, ...SCRIPT_FALLBACK },
      outdated: { ...VIEW_DESCRIPTOR, ...SCRIPT_FALLBACK },
      audit: { ...AUDIT_DESCRIPTOR, ...SCRIPT_FALLBACK },
    },
  },
  bun: {
    ...MANAGER_DESCRIPTOR,
    ...BUN_SCRIPT_SUPPORT,
    flags: { code: "-e --eval -p --print -r --preload --require --import" },
    commands: {
      ...MANAGER_DESCRIPTOR.commands,
      run: { ...TASK_DESCRIPTOR, ...BUN_SCRIPT_SUPPORT },
      exec: { does: "interpret", operands: ["line"] },
      "list why": { ...LIST_DESCRIPTOR, ...SCRIPT_FALLBACK },
      pm: { does: "interpret", commands: { ls: LIST_DESCRIPTOR } },
      "info outdated": { ...VIEW_DESCRIPTOR, ...SCRIPT_FALLBACK },
      audit: { ...AUDIT_DESCRIPTOR, ...SCRIPT_FALLBACK },
    },
  },
  npx: NPX_DESCRIPTOR,
  pnpx: NPX_DESCRIPTOR,
  bunx: NPX_DESCRIPTOR,
  pip: describePip([]),
  pipx: { does: "interpret", commands: { list: { switches: "--short --json" } } },
  brew: {
    does: "interpret",
    commands: {
      "list ls leaves deps uses missing config --prefix --cellar --caskroom --cache --repository --repo":
        BREW_QUERY_DESCRIPTOR,
      "search info desc outdated": { ...REGISTRY_DESCRIPTOR, switches: `${BREW_SWITCHES} -g --greedy --desc` },
      tap: { operands: ["code"] },
      services: {
        does: "nothing",
        operands: ["code"],
        switches: "--json",
        commands: { "list ls info": BREW_QUERY_DESCRIPTOR, "start restart": { does: "schedule" } },
      },
    },
  },
  apt: APT_DESCRIPTOR,
  "apt-get": APT_DESCRIPTOR,
  "apt-cache": APT_DESCRIPTOR,
};
