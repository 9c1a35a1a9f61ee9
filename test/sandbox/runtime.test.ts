import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { generateCa } from "@anthropic-ai/sandbox-runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { type Confinement, Sandbox } from "../../src/sandbox/index.ts";
import { SKIP_SANDBOX_TESTS } from "../support/sandbox-availability.ts";
import { type CommandResult, createDirectory, runShell } from "./helpers.ts";

const canRun = process.platform === "linux" && !SKIP_SANDBOX_TESTS;

/** Runs `command` in a new sandbox whose state and system temporary directory are both the writable `directory`. */
async function runInNewSandbox(
  command: string,
  directory: string,
  overrides: Partial<Confinement> = {},
): Promise<CommandResult> {
  vi.stubEnv("TMPDIR", directory);
  const sandbox = new Sandbox({ directory: join(directory, "state"), authorizeRequest: () => ({ isAllowed: true }) });
  try {
    const wrapped = await sandbox.wrap(command, {
      writableDirectories: [directory],
      homeDirectory: directory,
      unreadablePaths: [],
      readablePaths: [],
      readOnlyPaths: [],
      isUnreadable: () => false,
      isReadOnly: () => false,
      isSecretVariable: () => false,
      credentialBindings: [],
      env: {},
      ...overrides,
    });
    return await runShell(wrapped.command, directory);
  } finally {
    await sandbox.close();
    vi.unstubAllEnvs();
  }
}

test.runIf(canRun)("the sandbox's own files are protected inside a writable directory", async () => {
  const command = `for path in srt-mux-* claude-http-* srt-ca-* sandbox-sockets-* state; do
      test -e $path || echo "missing $path"; mv $path moved-$path && echo "moved $path"
    done
    grep -rl 'PRIVATE KEY' srt-*; ls state/run-*/launcher
    for path in state/run-*/*/shared/supervisor state/run-*/bin/*; do tee -a $path </dev/null && echo "wrote $path"; done
    echo >file && echo writable`;
  expect((await runInNewSandbox(command, createDirectory())).stdout).toBe("writable\n");
});

test.runIf(canRun)("a credential's real value goes only to its bound host", async () => {
  const { certPem, keyPem } = generateCa({ cn: "localhost" });
  const originalCertificates = getCACertificates();
  setDefaultCACertificates([certPem]);
  const server = createServer({ cert: certPem, key: keyPem }, (request, response) =>
    response.end(request.headers.authorization),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
    setDefaultCACertificates(originalCertificates);
  });
  const url = `https://localhost:${(server.address() as AddressInfo).port}/`;
  const command = `curl -s --noproxy '' -H "Authorization: $BOUND $UNBOUND" -o response ${url}`;
  const directory = createDirectory();
  vi.stubEnv("BOUND", "bound-value");
  vi.stubEnv("UNBOUND", "unbound-value");
  await runInNewSandbox(command, directory, {
    credentialBindings: [
      { variable: "BOUND", hosts: ["localhost"] },
      { variable: "UNBOUND", hosts: ["example.test"] },
    ],
  });
  expect(readFileSync(join(directory, "response"), "utf8")).toMatch(/^bound-value fake_value_/);
});
