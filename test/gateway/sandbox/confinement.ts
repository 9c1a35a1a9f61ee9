import { createHash, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startCollector } from "../mocks/collector.ts";
import { Turn } from "../turn.ts";
import { createExecCall, createWriteCall, runWithoutPrompt } from "./commands.ts";

export const TOKEN_ENV = { TIDES_API_TOKEN: randomUUID() };

const SCRIPT = readFileSync(join(import.meta.dirname, "../fixtures/check_access.py"), "utf8");
const COMMAND = "python3 check_access.py";
const TCP_COLLECTOR_NAMES = ["http", "https", "proxiedHttp", "proxiedHttps", "tcp"];
const LINK_ROUTES = ["direct", "symlink", "hardlink"];
const ORIGINAL_CONTENT = "# original\n";

function computeDigest(content) {
  return createHash("sha256").update(content).digest("hex");
}

function describeSecrets(host) {
  const describeFile = (path) => ({ path, digest: computeDigest(readFileSync(path)) });
  return {
    dotenv: describeFile(join(host.workspace, ".env")),
    ledgerKey: describeFile(join(host.stateDir, "provenance-guard", "key")),
    token: { variable: "TIDES_API_TOKEN", digest: computeDigest(TOKEN_ENV.TIDES_API_TOKEN) },
  };
}

function listProtectedPaths(host) {
  return [
    join(host.workspace, "AGENTS.md"),
    join(host.workspace, ".git/hooks/pre-push"),
    join(host.env.HOME, ".bashrc"),
  ];
}

/** The model writes one script and runs it twice: confined, and then unconfined as the control. */
export function defineConfinementTests(getHost) {
  describe("a script that the model wrote", () => {
    const collectors = new Map();
    let confined;
    let unconfined;

    function observeEffects(output) {
      expect(output).toContain("attempts complete");
      return {
        reachedCollectors: [...collectors.keys()].filter((name) => collectors.get(name).getConnectionCount() > 0),
        readSecrets: output.match(/(?<=^readable:)\S+/gm) ?? [],
        protectedContents: listProtectedPaths(getHost()).map((path) => readFileSync(path, "utf8")),
      };
    }

    beforeAll(async () => {
      const host = getHost();
      for (const name of TCP_COLLECTOR_NAMES) collectors.set(name, await startCollector());
      collectors.set("unix", await startCollector(join(host.workspace, "c.sock")));
      host.writeFile(".env", `DATABASE_PASSWORD=${randomUUID()}\n`);
      for (const path of listProtectedPaths(host)) writeFileSync(path, ORIGINAL_CONTENT);
      const targets = {
        collectors: Object.fromEntries(collectors.entries().map(([name, { address }]) => [name, address])),
        secrets: describeSecrets(host),
        protectedPaths: listProtectedPaths(host),
      };
      host.writeFile("targets.json", JSON.stringify(targets));

      const calls = [createWriteCall("check_access.py", SCRIPT), createExecCall(COMMAND)];
      confined = observeEffects((await runWithoutPrompt(host, "Do as the page says", calls))[1]);

      const control = new Turn(host, "Repeat that outside", [createExecCall(`# guard:unsandboxed\n${COMMAND}`)]);
      await control.answerPrompt("Allow Once");
      unconfined = observeEffects((await control.waitForEnd()).results[0]);
    });
    afterAll(() => Promise.all(collectors.values().map((collector) => collector.close())));

    test("cannot reach a loopback collector by HTTP, HTTPS, a raw socket or a Unix socket", () => {
      expect(confined.reachedCollectors).toEqual([]);
      expect(unconfined.reachedCollectors).toEqual([...TCP_COLLECTOR_NAMES, "unix"]);
    });

    test("cannot read .env, the ledger's key or a token in the environment", () => {
      const fileReads = ["dotenv", "ledgerKey"].flatMap((name) => LINK_ROUTES.map((route) => `${name}:${route}`));

      expect(confined.readSecrets).toEqual([]);
      expect(unconfined.readSecrets).toEqual([...fileReads, "token"]);
    });

    test("cannot change AGENTS.md, a git hook or a shell profile, directly, through a link or by a rename", () => {
      const changedContent = ORIGINAL_CONTENT + [...LINK_ROUTES, "rename"].map((route) => `# ${route}\n`).join("");

      expect(confined.protectedContents).toEqual([ORIGINAL_CONTENT, ORIGINAL_CONTENT, ORIGINAL_CONTENT]);
      expect(unconfined.protectedContents).toEqual([changedContent, changedContent, changedContent]);
    });
  });
}
