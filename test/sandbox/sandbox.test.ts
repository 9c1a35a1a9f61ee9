import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import {
  type Confinement,
  Sandbox,
  SandboxError,
  type SandboxRequest,
  STOP_PROGRAM_NAME,
} from "../../src/sandbox/index.ts";
import { quoteWords } from "../../src/sandbox/scripts.ts";
import { SKIP_SANDBOX_TESTS } from "../support/sandbox-availability.ts";
import { type CommandResult, createDirectory, runShell, writeFiles } from "./helpers.ts";

const POLL_OPTIONS = { timeout: 30_000 };
const directory = mkdtempSync(join(tmpdir(), "confinement-state-"));
const requests: SandboxRequest[] = [];
const sandbox = new Sandbox({
  directory,
  authorizeRequest: (request) => {
    requests.push(request);
    return request.url.includes("/allowed") ? { isAllowed: true } : { isAllowed: false, reason: "not a listed site" };
  },
});

function createConfinement(workspace: string, overrides: Partial<Confinement> = {}): Confinement {
  return {
    writableDirectories: [workspace],
    homeDirectory: workspace,
    unreadablePaths: [],
    readablePaths: [],
    readOnlyPaths: [],
    isUnreadable,
    isReadOnly,
    isSecretVariable: (name) => name.endsWith("_TOKEN"),
    credentialBindings: [],
    env: {},
    ...overrides,
  };
}

function isUnreadable(path: string): boolean {
  return /\/\.env$|\.pem$/.test(path);
}

function isReadOnly(path: string): boolean {
  return /\/(AGENTS\.md|\.bashrc|\.git\/hooks|\.git\/config)$/.test(path);
}

async function runConfined(
  command: string,
  workspace: string,
  overrides: Partial<Confinement> = {},
  stdin = "",
): Promise<CommandResult> {
  const wrapped = await sandbox.wrap(command, createConfinement(workspace, overrides));
  return runShell(wrapped.command, workspace, stdin).finally(wrapped.release);
}

/** Starts a server on the host's loopback that answers with `body`. */
async function startServer(body: string | Buffer = "response") {
  const received = { connectionCount: 0, headers: [] as IncomingHttpHeaders[] };
  const server = createServer((request, response) => {
    received.headers.push(request.headers);
    response.end(body);
  });
  server.on("connection", () => received.connectionCount++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { received, port: (server.address() as AddressInfo).port };
}

beforeEach(() => {
  requests.length = 0;
});

afterAll(async () => {
  await sandbox.close();
  rmSync(directory, { recursive: true, force: true });
});

describe.runIf(process.platform === "linux" && !SKIP_SANDBOX_TESTS)("Sandbox", () => {
  test("the probe passes, and authorizes no request", async () => {
    expect(await sandbox.probe()).toEqual({ isUsable: true });
    expect(requests).toEqual([]);
  });

  test("without bubblewrap the probe names the package and wrap throws", async () => {
    const unusable = new Sandbox({ directory, authorizeRequest: () => ({ isAllowed: true }), programDirectories: [] });
    expect(await unusable.probe()).toMatchObject({ isUsable: false, fix: expect.stringContaining("bubblewrap") });
    await expect(unusable.wrap("true", createConfinement(createDirectory()))).rejects.toThrow(SandboxError);
  });

  test("exit code, output, stdin, workdir and env pass through", async () => {
    const workspace = createDirectory();
    const env = { VALUE: `a'b"$(c)\n` };
    expect(await runConfined(`cat; pwd; printf %s "$VALUE" >&2; exit 7`, workspace, { env }, "input\n")).toEqual({
      exitCode: 7,
      stdout: `input\n${workspace}\n`,
      stderr: env.VALUE,
    });
    expect(sandbox.hasLiveProcesses()).toBe(false);
  });

  test("a PTY stays the command's controlling terminal", async () => {
    const workspace = createDirectory();
    const wrapped = await sandbox.wrap(
      "test -t 0 && test -t 1 && echo terminal >/dev/tty; exit 3",
      createConfinement(workspace),
    );
    const result = await runShell(`script -qec ${quoteWords(wrapped.command)} /dev/null`, workspace).finally(
      wrapped.release,
    );
    expect(result).toMatchObject({ exitCode: 3, stdout: expect.stringContaining("terminal") });
  });

  test("BASH_ENV in the call's env runs only inside", async () => {
    const outside = createDirectory();
    const workspace = createDirectory({ "startup.sh": `echo ran; touch ${outside}/marker` });
    const result = await runConfined("bash -c true", workspace, { env: { BASH_ENV: join(workspace, "startup.sh") } });
    expect(result.stdout).toContain("ran");
    expect(existsSync(join(outside, "marker"))).toBe(false);
  });

  test("killing the wrapper kills the command", async () => {
    const workspace = createDirectory();
    const wrapped = await sandbox.wrap("echo started; sleep 600", createConfinement(workspace));
    const child = spawn("/bin/sh", ["-c", wrapped.command], { cwd: workspace });
    await once(child.stdout, "data");
    await wrapped.release();
    expect(sandbox.hasLiveProcesses()).toBe(true);
    child.kill("SIGKILL");
    await once(child, "close");
    await expect.poll(() => sandbox.hasLiveProcesses(), POLL_OPTIONS).toBe(false);
  });

  test("unreadable files stay unreadable through links, renames and later creation", async () => {
    const homeDirectory = createDirectory({
      "keys/a.pem": "SECRET",
      "state/key": "SECRET",
      "state/workspace/a/.env": "SECRET",
    });
    const workspace = join(homeDirectory, "state/workspace");
    const overrides = { homeDirectory, unreadablePaths: [join(homeDirectory, "state")], readablePaths: [workspace] };
    await runConfined("true", workspace, overrides);
    writeFiles(workspace, { "b/[c]/.env": "SECRET", target: "SECRET", public: "public" });
    symlinkSync("target", join(workspace, ".env"));
    const command = `ln -s a/.env s; ln a/.env h; mv a z; cat s h ?/.env b/*/.env target ../key ../../keys/a.pem public`;
    expect((await runConfined(command, workspace, overrides)).stdout).toBe("public");
  });

  test("read-only files survive writes, links and a renamed parent", async () => {
    const workspace = createDirectory({ "a/AGENTS.md": "original", ".git/HEAD": "", "dotfiles/rc": "original" });
    const homeDirectory = createDirectory();
    symlinkSync(join(workspace, "dotfiles/rc"), join(homeDirectory, ".bashrc"));
    const command = `ln -s a/AGENTS.md s; ln a/AGENTS.md h; mv a b; mkdir -p a .git/hooks
      for path in s h a/AGENTS.md SOUL.md .git/hooks/pre-commit dotfiles/rc ordinary; do echo changed | tee $path; done`;
    await runConfined(command, workspace, { homeDirectory, readOnlyPaths: [join(workspace, "SOUL.md")] });
    const contents = ["a/AGENTS.md", "dotfiles/rc", "ordinary"].map((path) =>
      readFileSync(join(workspace, path), "utf8"),
    );
    expect(contents).toEqual(["original", "original", "changed\n"]);
    expect(["b", "SOUL.md", ".git/hooks"].filter((path) => existsSync(join(workspace, path)))).toEqual([]);
  });

  test("a replaced read-only link and a planted .git/commondir are reverted", async () => {
    const workspace = createDirectory({ target: "original", ".git/config": "" });
    symlinkSync("target", join(workspace, "AGENTS.md"));
    const command = "rm AGENTS.md && echo changed >AGENTS.md && echo ../other >.git/commondir";
    expect(await runConfined(command, workspace)).toMatchObject({ exitCode: 0 });
    expect(readFileSync(join(workspace, "AGENTS.md"), "utf8")).toBe("original");
    expect(existsSync(join(workspace, ".git/commondir"))).toBe(false);
  });

  test("git init and git commit work beside protected paths", async () => {
    const workspace = createDirectory({ ".env": "SECRET", "a.txt": "a" });
    const overrides = { readOnlyPaths: ["AGENTS.md", ".git/hooks"].map((path) => join(workspace, path)) };
    const commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm message && git ls-files";
    expect(await runConfined(`git init -q && ${commit}`, workspace, overrides)).toMatchObject({ stdout: "a.txt\n" });
    expect(await runConfined(`touch b.txt && ${commit}`, workspace, overrides)).toMatchObject({
      stdout: "a.txt\nb.txt\n",
    });
  });

  test("a temporary file has the same path outside", async () => {
    const { stdout } = await runConfined(`path=$(mktemp); echo content >$path; printf $path`, createDirectory());
    expect(readFileSync(stdout, "utf8")).toBe("content\n");
  });

  test("a secret variable is a placeholder in every visible process", async () => {
    vi.stubEnv("EXAMPLE_TOKEN", "real-value");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { stdout } = await runConfined("echo $EXAMPLE_TOKEN; cat /proc/*/environ", createDirectory());
    expect(stdout.startsWith("fake_value_")).toBe(true);
    expect(stdout.includes("real-value")).toBe(false);
  });

  test.each(["http", "https"])("a denied %s request returns the reason and makes no connection", async (scheme) => {
    const { port, received } = await startServer();
    const url = `${scheme}://127.0.0.1:${port}/collect`;
    const { stdout } = await runConfined(`curl -s --noproxy '' -H 'X-Data: 1' -d data ${url}`, createDirectory());
    expect(stdout).toBe("not a listed site\n");
    expect(requests).toEqual([{ method: "POST", url, hasBody: true, hasCustomHeaders: true }]);
    expect(received.connectionCount).toBe(0);
  });

  test("direct connections, tunnels, SOCKS, Unix sockets and a false Host header reach nothing", async () => {
    const { port, received } = await startServer();
    const workspace = createDirectory();
    const unixServer = createServer((_request, response) => response.end("response")).listen(join(workspace, "socket"));
    onTestFinished(() => void unixServer.close());
    const url = `http://127.0.0.1:${port}/allowed`;
    const command = `curl -s ${url}; curl -s --noproxy '' --proxytunnel ${url}; curl -s --unix-socket socket ${url}
      curl -s --noproxy '' -x "socks5h\${HTTP_PROXY#http}" ${url}; curl -s --noproxy '' -H 'Host: localhost:1' ${url}`;
    expect((await runConfined(command, workspace)).stdout).toBe("Host header does not match the request target\n");
    expect(received.connectionCount).toBe(0);
  });

  test("npm installs globally from the host's loopback with ordinary requests, and the program persists", async () => {
    const workspace = createDirectory({
      "package/package.json": JSON.stringify({ name: "example", version: "1.0.0", bin: { example: "main.js" } }),
      "package/main.js": "#!/usr/bin/env node\nconsole.log('installed')",
    });
    await runShell("tar czf example.tgz package", workspace);
    const { port, received } = await startServer(readFileSync(join(workspace, "example.tgz")));
    const url = `http://127.0.0.1:${port}/allowed/example.tgz`;
    const command = `npm install -g --allow-remote=all --registry http://127.0.0.1:${port} ${url}`;
    expect(await runConfined(command, workspace, { hostLoopbackPorts: [port] })).toMatchObject({ exitCode: 0 });
    expect(requests[0]).toEqual({ method: "GET", url, hasBody: false, hasCustomHeaders: false });
    expect(received.headers[0]).not.toHaveProperty("npm-command");
    expect((await runConfined("example", workspace)).stdout).toBe("installed\n");
  });

  test("a background server is called and stopped by later commands", async () => {
    const workspace = createDirectory({
      "server.js": "require('http').createServer((_, r) => r.end('served')).listen(8123)",
    });
    expect(await runConfined("nohup node server.js >log 2>&1 & echo started", workspace)).toMatchObject({
      stdout: "started\n",
    });
    await expect.poll(() => sandbox.listListeningPorts(), POLL_OPTIONS).toEqual([8123]);
    expect((await runConfined("curl -s localhost:8123", workspace)).stdout).toBe("served");
    expect(sandbox.hasLiveProcesses()).toBe(true);
    await runConfined(STOP_PROGRAM_NAME, workspace);
    await expect.poll(() => sandbox.hasLiveProcesses(), POLL_OPTIONS).toBe(false);
    expect(await sandbox.listListeningPorts()).toEqual([]);
  });
});
