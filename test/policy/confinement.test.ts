import { expect, test } from "vitest";
import { OPENCLAW_PROFILE } from "../../src/plugin/profile.ts";
import { parseConfig } from "../../src/policy/config.ts";
import {
  canWriteSharedTemporaryDirectory,
  getPathRestrictions,
  isSecretVariable,
  SHARED_TEMPORARY_DIRECTORY,
} from "../../src/policy/confinement.ts";
import { Policy } from "../../src/policy/policy.ts";

const WORKSPACE = "/home/ann/.openclaw/workspace";

function createPolicy(stateDir = "/home/ann/.openclaw") {
  const directories = { home: "/home/ann", stateDir, workspace: WORKSPACE, guard: [`${stateDir}/provenance-guard`] };
  const config = parseConfig({ credentialPaths: ["/srv/vault"], protectedPaths: ["deploy.sh"] });
  return new Policy("", config, { ...directories, config: [], owners: [], gatewayPort: 1 }, OPENCLAW_PROFILE);
}

test.each([
  ["src/app.py", false],
  ["MEMORY.md", false],
  ["AGENTS.md", true],
  ["deploy.sh", true],
  ["app/.github/workflows", true],
  ["node_modules/a/.github/workflows", false],
  [".git", false],
  [".git/index", false],
  [".git/refs/heads/config", false],
  [".git/config", true],
  [".git/hooks", true],
  [".git/modules/library/config", true],
  [".git/worktrees/feature/commondir", true],
])("%s in the workspace is read-only: %s", (path, expected) => {
  expect(getPathRestrictions(createPolicy(), WORKSPACE).isReadOnly(`${WORKSPACE}/${path}`)).toBe(expected);
});

test("code caches and the host's files in the shared temporary directory are read-only", () => {
  const { isReadOnly } = getPathRestrictions(createPolicy(), WORKSPACE);
  const names = ["node-compile-cache", "openclaw-1000", "report.csv"];
  expect(names.map((name) => isReadOnly(`${SHARED_TEMPORARY_DIRECTORY}/${name}`))).toEqual([true, true, false]);
});

test("the shared temporary directory is writable unless it contains the state directory", () => {
  expect(canWriteSharedTemporaryDirectory(createPolicy())).toBe(true);
  expect(canWriteSharedTemporaryDirectory(createPolicy(`${SHARED_TEMPORARY_DIRECTORY}/state`))).toBe(false);
});

test("the restrictions list the state directory and credential paths, and are cached", () => {
  const policy = createPolicy();
  const restrictions = getPathRestrictions(policy, WORKSPACE);

  expect(restrictions.unreadablePaths).toEqual(
    expect.arrayContaining(["/home/ann/.openclaw", "/home/ann/.ssh", "/srv/vault"]),
  );
  expect(getPathRestrictions(policy, WORKSPACE)).toBe(restrictions);
});

test.each([
  ["API_TOKEN", "abc", true],
  ["AWS_SECRET_ACCESS_KEY", "/k3Jd9", true],
  ["DATABASE_URL", "postgres://app:s3cr3tvalue@db.example/app", true],
  ["SLACK_WEBHOOK", "https://hooks.example/a", true],
  ["PWD", "/srv/app", false],
  ["TOKENIZERS_PARALLELISM", "false", false],
  ["NODE_EXTRA_CA_CERTS", "/etc/ssl/corp.pem", false],
  ["LANG", "en_US.UTF-8", false],
])("%s=%s is secret: %s", (name, value, expected) => {
  expect(isSecretVariable(name, value)).toBe(expected);
});
