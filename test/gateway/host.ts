import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, openSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { installHost, ROOT } from "../../tools/launcher/packages.ts";
import { type Config, createOfflineConfig, mergeConfig } from "./config.ts";
import { type Model, startMockModel } from "./mocks/model.ts";
import { startServer } from "./mocks/server.ts";
import { startMockTelegram, type Telegram } from "./mocks/telegram.ts";
import { startMockWeb, type Web } from "./mocks/web.ts";
import { callAsOperator } from "./operator.ts";
import { commitRepository, packTarball } from "./package.ts";

/** Detects a hang. Must exceed `MIN_PROMPT_TIMEOUT_SECONDS`. */
const WAIT_TIMEOUT_MS = 180_000;
const SHUTDOWN_TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 10;
const MAX_OUTPUT_BYTES = 1 << 26;
const LOG_TAIL_CHARS = 3_000;
const REPORTED_MESSAGE_COUNT = 3;
/** Only what npm needs is inherited, so that no provider key of the caller's reaches the Gateway. */
const INHERITED_VARIABLE_PATTERN =
  /^(PATH|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|npm_config_(registry|cache|cafile|userconfig|globalconfig))$/i;

export interface HostOptions {
  /** The installation source. If omitted, the host runs without the plugin. */
  readonly install?: "tarball" | "git";
  /** Merged over the offline config, once the plugin is installed and has conversation access. */
  readonly config?: Config;
  /** Workspace files, by relative path. */
  readonly files?: Readonly<Record<string, string>>;
  /** Variables that only the Gateway process gets, and not the plugin's installation. `undefined` removes one. */
  readonly gatewayEnv?: NodeJS.ProcessEnv;
}

/** A real OpenClaw Gateway in a temporary directory, connected to mock model, web and Telegram servers. */
export class GatewayHost {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), "provenance-guard-host-")));
  readonly stateDir = join(this.dir, "state");
  readonly workspace = join(this.dir, "workspace");
  readonly model: Model;
  readonly web: Web;
  readonly telegram: Telegram;
  /** The tarball path or repository URL from which the plugin was installed. */
  source = "";
  readonly #port: number;
  readonly #openclawPath = join(installHost(), "openclaw.mjs");
  readonly #configPath = join(this.stateDir, "openclaw.json");
  readonly #logPath = join(this.dir, "gateway.log");
  readonly env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLE_PATTERN.test(name))),
    HOME: join(this.dir, "home"),
    TMPDIR: join(this.dir, "tmp"),
    OPENCLAW_STATE_DIR: this.stateDir,
    NO_COLOR: "1",
    DO_NOT_TRACK: "1",
    OPENCLAW_NO_RESPAWN: "1",
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
  };
  #gatewayEnv: NodeJS.ProcessEnv = {};
  #gateway: ChildProcess | undefined;

  private constructor(model: Model, web: Web, telegram: Telegram, port: number) {
    [this.model, this.web, this.telegram, this.#port] = [model, web, telegram, port];
    for (const path of [this.stateDir, this.workspace, this.env.HOME, this.env.TMPDIR]) mkdirSync(path);
    writeFileSync(this.#logPath, "");
    writeFileSync(this.#configPath, JSON.stringify(createOfflineConfig(this.dir, port, model.url, telegram.url)));
    process.on("exit", this.#kill);
  }

  static async start({ install, config = {}, files = {}, gatewayEnv = {} }: HostOptions = {}): Promise<GatewayHost> {
    const [model, web, telegram, portReservation] = await Promise.all([
      startMockModel(),
      startMockWeb(),
      startMockTelegram(),
      startServer(() => {}),
    ]);
    await portReservation.close();
    const host = new GatewayHost(model, web, telegram, portReservation.port);
    host.#gatewayEnv = gatewayEnv;
    try {
      for (const [path, text] of Object.entries(files)) host.writeFile(path, text);
      if (install) await host.#installPlugin(install);
      host.configure(config);
      await host.startGateway();
      return host;
    } catch (error) {
      await host.stop();
      throw error;
    }
  }

  async #installPlugin(from: "tarball" | "git"): Promise<void> {
    this.source = from === "git" ? commitRepository(this.dir) : packTarball(this.dir);
    const spec = `${from === "git" ? "git" : "npm-pack"}:${this.source}`;
    await this.runOpenClaw("plugins", "install", spec, "--force", "--accept-capabilities");
    this.configure({ plugins: { entries: { "provenance-guard": { hooks: { allowConversationAccess: true } } } } });
  }

  writeFile(path: string, text: string): void {
    mkdirSync(dirname(join(this.workspace, path)), { recursive: true });
    writeFileSync(join(this.workspace, path), text);
  }

  configure(patch: Config): void {
    const config = mergeConfig(JSON.parse(readFileSync(this.#configPath, "utf8")), patch);
    writeFileSync(this.#configPath, JSON.stringify(config, null, 2));
  }

  /** Calls `edit`, and waits until the running Gateway has reloaded its config. */
  async reloadAfter(edit: () => unknown): Promise<void> {
    const logOffset = this.readLog().length;
    await edit();
    await this.waitUntil("the config to be applied", () =>
      /config (hot reload|change) applied/.test(this.readLog().slice(logOffset)),
    );
  }

  reconfigure(patch: Config): Promise<void> {
    return this.reloadAfter(() => this.configure(patch));
  }

  readLog(): string {
    return readFileSync(this.#logPath, "utf8");
  }

  /** Runs `program` in the host's environment, and returns its stdout. Rejects on a non-zero exit code. */
  async runProgram(program: string, ...args: string[]): Promise<string> {
    const options = { env: this.env, cwd: this.dir, timeout: 2 * WAIT_TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
    return (await promisify(execFile)(program, args, options)).stdout;
  }

  runOpenClaw(...args: string[]): Promise<string> {
    return this.runProgram(process.execPath, this.#openclawPath, ...args);
  }

  callMethod(method: string, params: object = {}): Promise<unknown> {
    const { token } = JSON.parse(readFileSync(this.#configPath, "utf8")).gateway.auth;
    return callAsOperator(this.#port, token, method, params);
  }

  /** Runs the working tree's `provenance-guard` CLI. */
  runGuardCli(...args: string[]): Promise<string> {
    return this.runProgram(process.execPath, join(ROOT, "src", "plugin", "cli-main.ts"), ...args);
  }

  async waitUntil<Value>(description: string, check: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
    for (
      const deadline = Date.now() + WAIT_TIMEOUT_MS;
      Date.now() < deadline && this.#isRunning();
      await sleep(POLL_INTERVAL_MS)
    ) {
      const value = await check();
      if (value) return value;
    }
    const lastMessages = this.telegram.sent.slice(-REPORTED_MESSAGE_COUNT).map(({ text }) => text);
    throw new Error(
      `Timed out, or the Gateway exited, while waiting for ${description}.\nLast bot messages: ${lastMessages.join("\n--\n")}\n${this.readLog().slice(-LOG_TAIL_CHARS)}`,
    );
  }

  #isRunning(): boolean {
    return this.#gateway?.exitCode === null && this.#gateway.signalCode === null;
  }

  readonly #kill = (): void => void this.#gateway?.kill("SIGKILL");

  /** `launcher` is a command prefix that must `exec` its remaining arguments, so that signals reach the Gateway. */
  async startGateway(launcher: readonly string[] = []): Promise<void> {
    const log = openSync(this.#logPath, "a");
    const initialPollCount = this.telegram.getPollCount();
    const [program, ...args] = [...launcher, process.execPath, this.#openclawPath, "gateway", "run"];
    this.#gateway = spawn(program, args, {
      env: { ...this.env, ...this.#gatewayEnv },
      cwd: this.dir,
      stdio: ["ignore", log, log],
    });
    const isReady = (): Promise<boolean> =>
      fetch(`http://127.0.0.1:${this.#port}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      );
    await this.waitUntil("the Gateway to be ready", () => this.telegram.getPollCount() > initialPollCount && isReady());
  }

  /**
   * Waits for a requested restart. A Gateway exits if its plugins' cleanup exceeds the host's limit of 5 seconds, as on
   * a busy machine, and is then started again, as a service manager would do.
   */
  async waitForRestart(): Promise<void> {
    try {
      await this.waitUntil("the restart", () => /restart mode.*\[gateway\] ready/s.test(this.readLog()));
    } catch (error) {
      if (this.#isRunning() || !this.readLog().includes("forced retirement")) throw error;
      await this.startGateway();
    }
  }

  async stopGateway(): Promise<void> {
    if (!this.#gateway || !this.#isRunning()) return;
    const timer = setTimeout(this.#kill, SHUTDOWN_TIMEOUT_MS);
    this.#gateway.kill("SIGTERM");
    await once(this.#gateway, "exit");
    clearTimeout(timer);
  }

  async stop(): Promise<void> {
    await this.stopGateway();
    process.off("exit", this.#kill);
    await Promise.all([this.model.close(), this.web.close(), this.telegram.close()]);
    rmSync(this.dir, { recursive: true, force: true });
  }
}
