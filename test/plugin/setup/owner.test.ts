import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { HostSettings } from "../../../src/plugin/settings.ts";
import { resolveNewOwners } from "../../../src/plugin/setup/owner.ts";
import { createInstallation } from "../../support/installation.ts";

/** Resolves the owners as `--yes` does. `pairedIds` are senders on Telegram. */
function resolveOwners(config, ownerOptions = [], pairedIds = []) {
  const { stateDirectory } = createInstallation({});
  mkdirSync(join(stateDirectory, "state"));
  using database = new DatabaseSync(join(stateDirectory, "state", "openclaw.sqlite"));
  database.exec("CREATE TABLE channel_pairing_allow_entries (channel_key TEXT, entry TEXT)");
  for (const id of pairedIds)
    database.prepare("INSERT INTO channel_pairing_allow_entries VALUES ('telegram', ?)").run(id);
  return resolveNewOwners(HostSettings.parse(config), stateDirectory, ownerOptions, undefined);
}

test.each([
  [{ telegram: { allowFrom: [1001], groupAllowFrom: ["tg:1001"] } }, "telegram:1001"],
  [{ telegram: { accounts: { work: { allowFrom: ["Telegram:1001"] } } } }, "telegram:1001"],
  [{ slack: { allowFrom: ["user:U1"] }, signal: { enabled: false, allowFrom: ["*"] } }, "slack:U1"],
  [{ matrix: { dm: { allowFrom: ["@me:x.example"] } } }, "matrix:@me:x.example"],
])("the only sender that %j admits is the owner", async (channels, owner) => {
  expect(await resolveOwners({ channels })).toEqual([owner]);
});

test.each([
  [{}, []],
  [{ telegram: { allowFrom: ["*"] } }, []],
  [{ telegram: { allowFrom: ["*", 2002] } }, []],
  [{ telegram: { allowFrom: [2002], dmPolicy: "open" } }, []],
  [{ telegram: { allowFrom: [2002, "@olive"] } }, []],
  [{ telegram: { allowFrom: [2002, "accessGroup:family"] } }, []],
  [{ telegram: { allowFrom: [2002] }, signal: { allowFrom: ["+15550100"] } }, []],
  [{ telegram: { groupAllowFrom: [2002] } }, []],
  [{ telegram: { allowFrom: [2002] } }, ["1001"]],
  [{ telegram: {} }, ["2002"]],
])("nobody is presumed to be the owner with %j and the paired senders %j", async (channels, pairedIds) => {
  await expect(resolveOwners({ channels }, [], pairedIds)).rejects.toThrow("Cannot tell who the owner is");
});

test("an allowed sender is not added to a configured owner, and an owner is not added twice", async () => {
  const config = { commands: { ownerAllowFrom: ["telegram:1001"] }, channels: { telegram: { allowFrom: [2002] } } };

  expect(await resolveOwners(config)).toEqual([]);
  expect(await resolveOwners(config, ["1001", "TELEGRAM: 3003 ", "3003"])).toEqual(["telegram:3003"]);
});

test.each([
  ["1001", "needs a channel"],
  ["telegarm:1001", "not on a configured channel: telegram, signal"],
  ["telegram:YOUR_ID", "not the id of one user"],
  ["telegram:-100123", "not the id of one user"],
  ["signal:*", "not the id of one user"],
])("--owner %s is refused", async (option, message) => {
  await expect(resolveOwners({ channels: { telegram: {}, signal: {} } }, [option])).rejects.toThrow(message);
});
