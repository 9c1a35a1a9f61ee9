import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { BOT, OWNER } from "./mocks/telegram.ts";

export type Config = Record<string, unknown>;

function isConfig(value: unknown): value is Config {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function mergeConfig(base: Config, patch: Config): Config {
  const entries = Object.entries(patch).map(([key, value]) => {
    const baseValue = base[key];
    return [key, isConfig(value) && isConfig(baseValue) ? mergeConfig(baseValue, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

/** Returns a Gateway config whose only endpoints are the mocks. */
export function createOfflineConfig(directory: string, port: number, modelUrl: string, telegramUrl: string): Config {
  const models = [{ id: "m", name: "m", contextWindow: 1_000_000 }];
  return {
    gateway: { mode: "local", bind: "loopback", port, auth: { mode: "token", token: randomUUID() } },
    update: { checkOnStart: false },
    telemetry: { enabled: false },
    discovery: { mdns: { mode: "off" } },
    logging: { file: join(directory, "openclaw.log") },
    models: {
      mode: "replace",
      catalogRefresh: { enabled: false },
      providers: { mock: { baseUrl: `${modelUrl}/v1`, apiKey: "mock", api: "openai-completions", models } },
    },
    agents: {
      defaults: {
        workspace: join(directory, "workspace"),
        model: { primary: "mock/m" },
        heartbeat: { every: "0m" },
        typingMode: "never",
      },
    },
    memory: { search: { provider: "none" } },
    // Bundled plugins that could contact an external service.
    plugins: { deny: ["anthropic", "openai", "xai", "ollama", "github", "geolocation", "talk-voice"] },
    tools: { web: { fetch: { ssrfPolicy: { allowedHostnames: ["127.0.0.1"] } } } },
    commands: { ownerAllowFrom: [`telegram:${OWNER.id}`] },
    channels: {
      telegram: {
        botToken: `${BOT.id}:mock`,
        apiRoot: telegramUrl,
        dmPolicy: "open",
        allowFrom: ["*"],
        groupPolicy: "open",
        groups: { "*": { requireMention: false } },
        streaming: { mode: "partial" },
      },
    },
  };
}
