import picomatch from "picomatch";
import type { HostProfile } from "../common/host-profile.ts";
import type { HostEnvironment, Mode, Origin, Preset } from "../events/event.ts";
import { getHost, parseUrl } from "../evidence/links.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { isConfidentialityLabel } from "../projections/labels.ts";
import type { Settings } from "../projections/settings.ts";
import { type Config, parseStoredConfig } from "./config.ts";
import { HOST_MARKER, hasHostSyntax } from "./entries/destinations.ts";
import type { Member } from "./members.ts";
import { isPathEntry, PathClassifier } from "./path-classifier.ts";

/** Origin classes that `trustedSources` can match. The other classes denote content with no verifiable source. */
const CONFIGURABLE_ORIGIN_CLASSES: ReadonlySet<Origin["class"]> = new Set([
  "web",
  "search",
  "account",
  "tool",
  "person",
]);

function createWildcardMatcher(patterns: readonly string[]): (value: string) => boolean {
  return patterns.length > 0
    ? picomatch([...patterns], { nocase: true, dot: true, nonegate: true, noextglob: true })
    : () => false;
}

/** Reduces a bare host, a `www.` host or a URL to the host name. Any other `entry` is returned unchanged. */
function normalizeHostEntry(entry: string): string {
  return /^(?:https?:\/\/)?[^/\s@]+\.[^/\s@]+\/?$/i.test(entry)
    ? entry.replace(/^(?:https?:\/\/)?(?:www\.(?=.*\.))?|\/$/gi, "")
    : entry;
}

/** The owner's config, compiled. */
export class Policy {
  readonly hash: string;
  readonly config: Config;
  readonly hostEnvironment: HostEnvironment;
  readonly profile: HostProfile;
  readonly paths: PathClassifier;
  readonly #matchesTrustedSource: (key: string) => boolean;
  readonly #matchesTrustedSite: (host: string) => boolean;
  readonly #matchesTrustedRecipient: (recipient: string) => boolean;
  readonly #matchesSubcommand: (command: string) => boolean;
  readonly #members: ReadonlyMap<string, Member>;
  readonly #owners: ReadonlySet<string>;

  constructor(hash: string, config: Config, hostEnvironment: HostEnvironment, profile: HostProfile) {
    this.profile = profile;
    this.hash = hash;
    this.config = config;
    this.hostEnvironment = hostEnvironment;
    this.paths = new PathClassifier(config, hostEnvironment, profile);
    // A program's name also covers its subcommands.
    this.#matchesTrustedSource = createWildcardMatcher(
      config.trustedSources
        .filter((entry) => !isPathEntry(entry))
        .flatMap((entry) => [normalizeHostEntry(entry), `${entry} *`]),
    );
    const isHost = (entry: string): boolean =>
      entry.startsWith(HOST_MARKER) || hasHostSyntax(normalizeHostEntry(entry));
    this.#matchesTrustedSite = createWildcardMatcher(
      config.trustedDestinations
        .filter(isHost)
        .map((entry) => normalizeHostEntry(entry.replace(/^\/\//, "")).replace(/:(?:80|443)$/, "")),
    );
    this.#matchesTrustedRecipient = createWildcardMatcher(
      config.trustedDestinations.filter((entry) => !isHost(entry)).map(normalizeRecipient),
    );
    // An entry that ends in a bare `*` names no subcommand.
    this.#matchesSubcommand = createWildcardMatcher(
      [...config.trustedSources, ...Object.values(config.members).flatMap(({ programs }) => programs)].filter((entry) =>
        /[^*]$|\s[^*\s]+\*$/.test(entry),
      ),
    );
    this.#members = new Map(
      Object.entries(config.members).map(([id, { tools, programs, paths }]) => [
        normalizeRecipient(id),
        {
          matchesName: createWildcardMatcher([...tools, ...programs].flatMap((entry) => [entry, `${entry} *`])),
          matchesPath: this.paths.createPathMatcher(paths),
        },
      ]),
    );
    this.#owners = new Set(
      hostEnvironment.owners
        .filter((owner) => !owner.includes("*"))
        .map(normalizeRecipient)
        .flatMap((owner) => [owner, owner.replace(/^[a-z]+:/, ""), owner.replace(/^[a-z]+:/, "user:")]),
    );
  }

  findMember(sender: string): Member | undefined {
    return this.#members.get(normalizeRecipient(sender));
  }

  /** Whether an entry of the config names `command`, a program with subcommands, and not only its program. */
  namesSubcommand(command: string): boolean {
    return this.#matchesSubcommand(command);
  }

  /** Returns a key that is equal for two paths if the rules and the config treat them alike. */
  describePath(path: string, workspace: string): string {
    const { paths } = this;
    return [
      paths.classifyReadPath(path, workspace),
      paths.classifyWritePath(path, workspace),
      ...this.#members.values().map((member) => member.matchesPath(path)),
    ].join();
  }

  isUntrustedOrigin(origin: Origin): boolean {
    return (
      !isConfidentialityLabel(origin) &&
      !(CONFIGURABLE_ORIGIN_CLASSES.has(origin.class) && this.#matchesTrustedSource(origin.key))
    );
  }

  isTrustedSite(url: string): boolean {
    return this.config.trustedDestinations.length > 0 && this.#matchesTrustedSite(getHost(url));
  }

  /** Whether the config lets the variable `name` authenticate to `url`. */
  isCredentialHost(name: string, url: string): boolean {
    const { credentialHosts } = this.config;
    const hosts = Object.hasOwn(credentialHosts, name) ? credentialHosts[name] : undefined;
    const matchesHost = createWildcardMatcher(hosts ?? []);
    // `getHost` omits a leading `www.`, which an entry may have.
    return this.isTrustedSite(url) || [getHost(url), parseUrl(url)?.host ?? ""].some((host) => matchesHost(host));
  }

  /** Rejects address lists, since a pattern such as `*@corp.example` would match one by its last address. */
  isTrustedRecipient(recipient: string): boolean {
    return !/[,;<>]|^[^@\s]*[@\s][^]*@/.test(recipient) && this.#matchesTrustedRecipient(recipient);
  }

  isOwner(recipient: string): boolean {
    return this.#owners.has(normalizeRecipient(recipient));
  }
}

/** The policy with the mode and preset in effect at one timestamp. A pause is shadow mode with an expiry. */
export interface EffectivePolicy {
  readonly policy: Policy;
  readonly mode: Mode;
  readonly preset: Preset;
}

const policyCache = new WeakMap<Settings["policy"], Policy>();

export function getEffectivePolicy(settings: Settings, at: number, profile: HostProfile): EffectivePolicy {
  const { hash, config, places: hostEnvironment } = settings.policy;
  const policy = policyCache.getOrInsertComputed(
    settings.policy,
    () => new Policy(hash, parseStoredConfig(config), hostEnvironment, profile),
  );
  const { pause } = settings;
  const mode = settings.mode ?? policy.config.mode;
  return {
    policy,
    mode: mode === "enforce" && pause && pause.from <= at && at < pause.until ? "shadow" : mode,
    preset: settings.preset ?? policy.config.preset,
  };
}
