import { resolve } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { resolveLedgerDirectory, setCliHost } from "../../src/cli/host.ts";
import { findStateDirectory } from "../../src/plugin/state-directory.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";

afterEach(() => {
  vi.unstubAllEnvs();
});

test.for([
  [{}, "/home/owner/.openclaw"],
  [{ OPENCLAW_HOME: "undefined", OPENCLAW_STATE_DIR: " " }, "/home/owner/.openclaw"],
  [{ OPENCLAW_HOME: "~/svc" }, "/home/owner/svc/.openclaw"],
  [{ OPENCLAW_PROFILE: "work" }, "/home/owner/.openclaw-work"],
  [{ OPENCLAW_PROFILE: "Default" }, "/home/owner/.openclaw"],
  [{ OPENCLAW_STATE_DIR: "~/state", OPENCLAW_HOME: "/srv", OPENCLAW_PROFILE: "work" }, "/srv/state"],
])("with %j the ledger is below %s", ([variables, expectedDirectory]) => {
  const environment = {
    HOME: "/home/owner",
    OPENCLAW_HOME: "",
    OPENCLAW_STATE_DIR: "",
    OPENCLAW_PROFILE: "",
    ...variables,
  };
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  expect(findStateDirectory()).toBe(resolve(expectedDirectory));
});

test("--ledger takes precedence over the host's directory", () => {
  setCliHost({ ...HOST_DESCRIPTION, ledgerDirectory: "/host/provenance-guard" });
  expect([resolveLedgerDirectory(), resolveLedgerDirectory("kept")]).toEqual([
    "/host/provenance-guard",
    resolve("kept"),
  ]);
});
