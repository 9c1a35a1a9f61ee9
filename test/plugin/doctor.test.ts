import { expect, test } from "vitest";
import { runConfigChecks } from "../../src/plugin/doctor/checks.ts";
import { applyChange, formatChangeCommand } from "../../src/plugin/doctor/config-change.ts";
import { HostSettings } from "../../src/plugin/settings.ts";
import { mergeConfig } from "../gateway/config.ts";

const HEALTHY_CONFIG = {
  commands: { ownerAllowFrom: ["telegram:1001", "signal:+15550100", "slack:U1", "matrix:@me:x.example"] },
  channels: { telegram: { allowFrom: ["*"], streaming: { mode: "partial" } }, defaults: { groupPolicy: "open" } },
  tools: { codeMode: false },
  plugins: { entries: { "provenance-guard": { hooks: { allowConversationAccess: true } } } },
};

const EMBEDDED_OPENAI = { providers: { openai: { agentRuntime: { id: "openclaw" } } } };
const MANAGED_SEARCH = { web: { search: { provider: "brave" } } };

const listFindings = (config) => runConfigChecks(HostSettings.parse(config)).filter(({ finding }) => finding);

/** Returns `config` with the `openclaw config` command in `fix` applied. */
function applyFix(config, fix) {
  const [, path, value] = /^`openclaw config (?:set|unset) '?([^' ]+)'?(?: '?(.*?)'?)?`$/.exec(fix);
  const keys = Array.from(path.matchAll(/\["([^"]+)"\]|[\w-]+/g), ([match, quoted]) => quoted ?? match);
  const copy = structuredClone(config);
  const parent = keys.slice(0, -1).reduce((node, key) => (node[key] ??= {}), copy);
  parent[keys.at(-1)] = value === undefined || /^[a-z-]+$(?<!true|false)/.test(value) ? value : JSON.parse(value);
  return copy;
}

test("a healthy config has no findings", () => {
  expect(listFindings(HEALTHY_CONFIG)).toEqual([]);
});

test.each([
  ["An owner is configured", { commands: { ownerAllowFrom: ["*"] } }],
  ["Prompts reach the owner", { channels: { discord: {} } }],
  [
    "Prompts reach the owner",
    { channels: { telegram: { accounts: { work: { execApprovals: { enabled: false } } } } } },
  ],
  ["Only the owner can answer", { channels: { telegram: { execApprovals: { approvers: [1001, 2002] } } } }],
  ["Only the owner can answer", { channels: { signal: { allowFrom: ["+15550100", "+15550199"] } } }],
  [
    "Only the owner can answer",
    { approvals: { plugin: { enabled: true, targets: [{ channel: "slack", to: "C1" }] } } },
  ],
  [
    "Only the owner can answer",
    {
      commands: { allowFrom: { signal: ["+15550100"] } },
      channels: { signal: { allowFrom: ["+15550100", "+15550199"] } },
    },
  ],
  ["Only the owner can answer", { channels: { signal: { allowFrom: ["+15550100"], defaultTo: "+15550199" } } }],
  ["Only the owner can answer", { channels: { slack: { allowFrom: ["user:U1", "U2"], streaming: { mode: "off" } } } }],
  ["Only the owner can answer", { channels: { matrix: { dm: { allowFrom: ["@me:x.example", "@eve:x.example"] } } } }],
  ["Web text is observed", { agents: { defaults: { model: "openai/x" } }, models: EMBEDDED_OPENAI }],
  [
    "Web text is observed",
    {
      agents: {
        defaults: { model: { primary: "mock/m", fallbacks: ["gpt"] }, models: { "openai/x": { alias: "gpt" } } },
      },
      models: EMBEDDED_OPENAI,
    },
  ],
  ["Web text is observed", { tools: { links: { models: [{ command: "summarize" }] } } }],
  ["Conversation access", { plugins: { entries: { "provenance-guard": { hooks: null } } } }],
  ["Runs outlast a prompt", { agents: { defaults: { timeoutSeconds: 120 } } }],
  ["Runs outlast a prompt", { tools: { toolSearch: true } }],
  ["Code Mode executor", { tools: { codeMode: undefined } }],
  ["Code Mode executor", { agents: { entries: { coder: { tools: { codeMode: true } } } } }],
  [
    "Code Mode executor",
    {
      tools: { codeMode: { enabled: true, executor: "quickjs" } },
      agents: { entries: { coder: { tools: { codeMode: { executor: "node" } } } } },
    },
  ],
  ["Runtimes", { agents: { defaults: { models: { "anthropic/x-4.5": { agentRuntime: { id: "claude-cli" } } } } } }],
  ["Runtimes", { models: { providers: { work: { models: [{ agentRuntime: { id: "copilot" } }] } } } }],
  ["Runtimes", { agents: { defaults: { model: "openai/x" }, entries: { main: {} } }, tools: MANAGED_SEARCH }],
  [
    "Runtimes",
    { agents: { defaults: { model: { primary: "mock/m", fallbacks: ["openai/x"] } } }, tools: MANAGED_SEARCH },
  ],
  ["Runtimes", { acp: { enabled: true } }],
  ["Channel settings", { channels: { slack: {} } }],
  ["Channel settings", { gateway: { controlUi: { allowExternalEmbedUrls: true } } }],
  ["Memory plugins", { plugins: { slots: { memory: "memory-lancedb" } } }],
  ["Memory plugins", { plugins: { slots: { contextEngine: "other" } } }],
  ["Memory plugins", { plugins: { entries: { "active-memory": { enabled: true } } } }],
])("%s: %j is found, and its fix clears it", (name, patch) => {
  const config = mergeConfig(HEALTHY_CONFIG, patch);
  const findings = listFindings(config);

  expect(findings.map((check) => check.name)).toEqual([name]);
  const [{ fix, change }] = findings;
  expect(listFindings(applyFix(config, fix))).toEqual([]);
  if (fix.includes("YOUR_ID")) expect(change).toBeUndefined();
  else expect(applyChange(config, change)).toEqual(applyFix(config, fix));
});

test.each([
  [{ tools: { codeMode: { enabled: true, timeoutMs: 5 } } }, { tools: { codeMode: { executor: "quickjs" } } }],
  [{ tools: { toolSearch: { maxSearchLimit: 5 } } }, { tools: { toolSearch: { mode: "tools" } } }],
])("the fix of %j keeps the section's other keys", (patch, expectedPatch) => {
  const config = mergeConfig(HEALTHY_CONFIG, patch);

  expect(applyChange(config, listFindings(config)[0].change)).toEqual(mergeConfig(config, expectedPatch));
});

test("a fix's command quotes a value that has shell syntax", () => {
  expect(formatChangeCommand({ path: ["a", "b.c", 0], value: ["it's $HOME"] })).toBe(
    String.raw`\`openclaw config set 'a["b.c"][0]' '["it'\''s $HOME"]'\``.replaceAll("\\`", "`"),
  );
});
