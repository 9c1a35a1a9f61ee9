import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type Server, request as sendRequest } from "node:http";
import { join } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import type { Programs } from "./programs.ts";
import { SandboxError } from "./types.ts";

/** The port that the library puts in `HTTP_PROXY`. */
const PROXY_PORT = 3128;
const LISTEN_TIMEOUT_MS = 10_000;
const LISTEN_POLL_INTERVAL_MS = 5;
const TCP_LISTEN_STATE = "0A";
const RELAY_ISOLATION = ["--die-with-parent", "--unshare-user", "--unshare-pid", "--dev-bind", "/", "/"];

export interface ProxyEndpoint {
  readonly socketPath: string;
  readonly port: number;
  readonly token: string;
}

function getRelayArguments(programs: Programs, port: number, socketPath: string): string[] {
  return [programs.socat, `TCP4-LISTEN:${port},fork,reuseaddr,backlog=4096`, `UNIX-CONNECT:${socketPath}`];
}

/** Returns a server that resends origin-form requests for `port` to the library's proxy, which authorizes them. */
function createLoopbackAdapter(port: number, proxy: ProxyEndpoint): Server {
  return createServer((request, response) => {
    const host = request.headers.host === `localhost:${port}` ? `localhost:${port}` : `127.0.0.1:${port}`;
    const headers = { ...request.headers, "proxy-authorization": `Basic ${btoa(`srt:${proxy.token}`)}` };
    const path = `http://${host}${request.url}`;
    try {
      const upstream = sendRequest({
        host: "127.0.0.1",
        port: proxy.port,
        method: request.method,
        path,
        headers,
        agent: false,
      });
      upstream.on("error", () => response.destroy());
      upstream.on("response", (upstreamResponse) => {
        response.writeHead(upstreamResponse.statusCode ?? 502, upstreamResponse.headers);
        pipeline(upstreamResponse, response, () => upstream.destroy());
      });
      response.on("close", () => upstream.destroy());
      request.pipe(upstream);
    } catch {
      response.destroy();
    }
  });
}

/** The long-lived network namespace of all sandboxed commands. It has a loopback interface and a relay to the proxy. */
export class NetworkNamespace {
  readonly #programs: Programs;
  readonly #proxy: ProxyEndpoint;
  readonly #relays: ChildProcess[] = [];
  readonly #adapters: Server[] = [];
  readonly #forwardedPorts = new Map<number, Promise<void>>();
  #pid: Promise<number> | undefined;

  constructor(programs: Programs, proxy: ProxyEndpoint) {
    this.#programs = programs;
    this.#proxy = proxy;
  }

  /** Returns the PID of a process in the namespace, which is created if it does not exist. */
  getPid(): Promise<number> {
    this.#pid ??= this.#createNamespace();
    return this.#pid;
  }

  /** Lists the TCP ports on which sandboxed programs listen. */
  async listListeningPorts(): Promise<number[]> {
    const pid = await this.#pid?.catch(() => undefined);
    const ports = pid === undefined ? [] : await this.#readPorts(pid);
    return ports.filter((port) => port !== PROXY_PORT && !this.#forwardedPorts.has(port));
  }

  /** Makes `port` of the host's loopback reachable by plain HTTP. Commands must not be able to write `socketDirectory`. */
  forwardPort(port: number, socketDirectory: string): Promise<void> {
    const forwarding = this.#forwardedPorts.get(port) ?? this.#startForwarding(port, socketDirectory);
    this.#forwardedPorts.set(port, forwarding);
    return forwarding;
  }

  close(): void {
    for (const relay of this.#relays.splice(0)) relay.kill("SIGKILL");
    for (const adapter of this.#adapters.splice(0)) adapter.close().closeAllConnections();
    this.#forwardedPorts.clear();
    this.#pid = undefined;
  }

  async #createNamespace(): Promise<number> {
    const relayArguments = getRelayArguments(this.#programs, PROXY_PORT, this.#proxy.socketPath);
    const bwrapArguments = [...RELAY_ISOLATION, "--unshare-net", "--info-fd", "3", ...relayArguments];
    const relay = spawn(this.#programs.bwrap, bwrapArguments, {
      env: {},
      cwd: "/",
      stdio: ["ignore", "ignore", "pipe", "pipe"],
    });
    this.#relays.push(relay);
    let errorOutput = "";
    relay.stderr?.once("data", (chunk) => (errorOutput = String(chunk).trim())).resume();
    relay.on("error", (error) => (errorOutput = error.message));
    relay.on("close", () => {
      if (this.#relays.includes(relay)) this.close();
    });
    try {
      const pid: number = JSON.parse(await text(relay.stdio[3] as Readable))["child-pid"];
      await this.#waitUntilListening(pid, PROXY_PORT, relay);
      return pid;
    } catch (cause) {
      this.close();
      throw new SandboxError(`cannot create a network namespace: ${errorOutput}`, { cause });
    }
  }

  async #startForwarding(port: number, socketDirectory: string): Promise<void> {
    const pid = await this.getPid();
    const socketPath = join(socketDirectory, `${port}.sock`);
    const adapter = createLoopbackAdapter(port, this.#proxy).listen(socketPath);
    this.#adapters.push(adapter);
    await once(adapter, "listening");
    const { nsenter, bwrap } = this.#programs;
    const nsenterArguments = ["--target", String(pid), "--user", "--net", "--preserve-credentials"];
    const relayArguments = [bwrap, ...RELAY_ISOLATION, ...getRelayArguments(this.#programs, port, socketPath)];
    const relay = spawn(nsenter, [...nsenterArguments, ...relayArguments], { env: {}, cwd: "/", stdio: "ignore" });
    this.#relays.push(relay);
    await once(relay, "spawn");
    await this.#waitUntilListening(pid, port, relay);
  }

  async #waitUntilListening(pid: number, port: number, relay: ChildProcess): Promise<void> {
    const deadline = performance.now() + LISTEN_TIMEOUT_MS;
    while (!(await this.#readPorts(pid)).includes(port)) {
      if (relay.exitCode !== null || performance.now() > deadline) {
        throw new SandboxError(`the relay does not listen on port ${port}`);
      }
      await setTimeout(LISTEN_POLL_INTERVAL_MS);
    }
  }

  async #readPorts(pid: number): Promise<number[]> {
    const tables = await Promise.all(
      ["tcp", "tcp6"].map((name) => readFile(`/proc/${pid}/net/${name}`, "utf8").catch(() => "")),
    );
    const rows = tables.flatMap((table) => table.split("\n")).map((row) => row.trim().split(/\s+/));
    const listeners = rows.filter((columns) => columns[3] === TCP_LISTEN_STATE);
    return [...new Set(listeners.map((columns) => Number.parseInt(columns[1]?.split(":")[1] ?? "", 16)))];
  }
}
