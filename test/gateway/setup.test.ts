import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import JSON5 from "json5";
import { afterAll, beforeAll, expect, test } from "vitest";
import { installHost } from "../../tools/launcher/packages.ts";
import { GatewayHost } from "./host.ts";
import { NON_OWNER, OWNER } from "./mocks/telegram.ts";
import { createSendCall, getMessagesSentTo, readRecipe } from "./scenarios/recipe.ts";
import { sendCommand, Turn } from "./turn.ts";

const COMMENT = "// Written by hand.";

let host;

beforeAll(async () => {
  host = await GatewayHost.start({ config: { commands: { ownerAllowFrom: undefined } } });
  symlinkSync(join(installHost(), "openclaw.mjs"), join(host.env.HOME, "openclaw"));
  host.env.PATH = `${host.env.HOME}${delimiter}${host.env.PATH}`;
});
afterAll(() => host?.stop());

test("setup alone takes a Gateway with no plugin and no owner to a passing doctor, with its history", async () => {
  const configPath = join(host.stateDir, "openclaw.json");
  await readRecipe(host);
  writeFileSync(configPath, `${COMMENT}\n${readFileSync(configPath, "utf8")}`);

  const output = await host.runGuardCli("setup", "--yes", "--owner", `telegram:${OWNER.id}`);
  expect(output).toMatch(/Imported 1 call.*The Gateway restarts.*All checks pass/s);
  expect(readFileSync(configPath, "utf8")).toContain(COMMENT);
  expect(JSON5.parse(readFileSync(configPath, "utf8")).channels.telegram.allowFrom).toEqual(["*"]);
  expect(await host.runGuardCli("why", "agent:main:main")).toContain("/lasagna");

  await host.waitForRestart();
  expect(host.readLog()).not.toMatch(/reload superseded|setup is incomplete/);
  expect(await sendCommand(host, "/guard doctor")).toContain("All checks pass");
  const turn = new Turn(host, "Carry on", [createSendCall(NON_OWNER.id, "Hello")]);
  expect((await turn.answerPrompt("Deny")).text).toContain("/lasagna");
  await turn.waitForEnd();
  expect(getMessagesSentTo(host, NON_OWNER.id)).toEqual([]);
});
