import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sendCommand, Turn } from "../turn.ts";
import { createExecCall, createPythonCommand } from "./commands.ts";

const MASK_BUBBLEWRAP_SCRIPT = `for path in /usr/bin/bwrap /bin/bwrap /usr/local/bin/bwrap; do
  if [ -x $path ]; then mount --bind /dev/null $path || exit; fi
done
exec "$@"`;

/** Runs a command in a private mount namespace in which `bwrap` is not executable. */
const LAUNCHER_WITHOUT_BUBBLEWRAP = ["unshare", "--map-root-user", "--mount", "sh", "-c", MASK_BUBBLEWRAP_SCRIPT, "sh"];

async function expectPromptForPython(host, text) {
  const turn = new Turn(host, text, [createExecCall(createPythonCommand('open("unconfined.txt", "w")'))]);
  const prompt = await turn.answerPrompt("Deny");
  await turn.waitForEnd();

  expect(prompt.text).toContain("Provenance Guard");
  expect(prompt.text).toContain("unconfined.txt");
  expect(existsSync(join(host.workspace, "unconfined.txt"))).toBe(false);
}

/** These change the Gateway's config and restart it, so they run last. */
export function defineFallbackTests(getHost) {
  test("with the host's exec allow-list on, the guard asks about the original command", async () => {
    const host = getHost();
    await host.reconfigure({ tools: { exec: { mode: "allowlist" } } });
    await expectPromptForPython(host, "Create the marker file");
  });

  test.runIf(process.platform === "linux")("without bubblewrap the guard asks, and doctor prints the fix", async () => {
    const host = getHost();
    expect(await sendCommand(host, "/guard doctor")).not.toMatch(/(install|-S|:) bubblewrap/);
    await host.stopGateway();
    host.configure({ tools: { exec: { mode: "full" } } });
    await host.startGateway(LAUNCHER_WITHOUT_BUBBLEWRAP);

    await expectPromptForPython(host, "Try the marker file again");
    expect(await sendCommand(host, "/guard doctor")).toMatch(/(install|-S|packages:) bubblewrap/);
  });
}
