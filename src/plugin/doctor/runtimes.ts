import { toCodeSpan } from "../../presentation/escape.ts";
import { EMBEDDED_RUNTIMES, EXTERNAL_PROVIDER_PATTERN } from "../sandbox/eligibility.ts";
import { type HostSettings, listModels } from "../settings.ts";
import { createDisruptiveChange, type HealthFinding, listAgents } from "./finding.ts";

const FINDINGS_BY_RUNTIME: ReadonlyMap<string, string> = new Map([
  [
    "codex",
    "On Codex the guard does not see hosted web search, a command's working directory, input typed into a running command, or Codex's own instruction files and memory. Every run is tainted, and code needs approval instead of running in the sandbox.",
  ],
  [
    "claude-cli",
    "On Claude CLI the guard does not see the shell's directory after a `cd`, the pages behind a fetch's summary, or Claude Code's own instruction files, memory and hooks. Code needs approval instead of running in the sandbox.",
  ],
]);

function formatRuntimeFinding(id: string): string {
  return (
    FINDINGS_BY_RUNTIME.get(id) ??
    `The ${toCodeSpan(id)} runtime has tools and context of its own, which the guard does not fully see.`
  );
}

export function checkRuntimes(settings: HostSettings): HealthFinding[] {
  const { providers } = settings.models;
  const explicitRuntimes = [
    ...Object.entries(providers).flatMap(([name, provider]) => [
      { path: ["models", "providers", name], id: provider.agentRuntime.id },
      ...(provider.models ?? []).map((model, index) => ({
        path: ["models", "providers", name, "models", index],
        id: model.agentRuntime.id,
      })),
    ]),
    ...listAgents(settings).flatMap(([path, { models }]) =>
      Object.entries(models).map(([name, model]) => ({
        path: [...path, "models", name],
        id: model.agentRuntime.id,
      })),
    ),
  ];
  // If no runtime is configured, the host can run an OpenAI model in Codex.
  const implicitRuntimes = listAgents(settings).flatMap(([path, agent]) =>
    listModels(settings, agent).flatMap((model) => {
      const { defaults } = settings.agents;
      const agentRuntime = agent.models[model]?.agentRuntime.id;
      const configuredRuntime =
        agentRuntime ?? defaults.models[model]?.agentRuntime.id ?? providers.openai?.agentRuntime.id;
      // An inherited model is reported once, for `agents.defaults`.
      const isInherited = agent !== defaults && agentRuntime === undefined && listModels(settings).includes(model);
      return !isInherited && model.startsWith("openai/") && (configuredRuntime ?? "auto") === "auto"
        ? { path: [...path, "models", model], id: "codex" }
        : [];
    }),
  );
  const findings: HealthFinding[] = [...explicitRuntimes, ...implicitRuntimes]
    .filter(({ id }) => !EMBEDDED_RUNTIMES.has(id ?? "auto"))
    .map(({ path, id = "" }) => ({
      finding: formatRuntimeFinding(id),
      fix: createDisruptiveChange([...path, "agentRuntime", "id"], "openclaw"),
    }));
  const providerIds = listAgents(settings).flatMap(([, agent]) =>
    listModels(settings, agent).map((model) => model.replace(/\/.*/, "")),
  );
  for (const id of new Set(providerIds))
    if (EXTERNAL_PROVIDER_PATTERN.test(id))
      findings.push({ finding: formatRuntimeFinding(id), fix: "Choose a model of another provider." });
  if (!settings.acp.enabled) return findings;
  return [
    ...findings,
    {
      finding: "ACP agents call their tools outside the host's hooks.",
      fix: createDisruptiveChange(["acp", "enabled"], false),
    },
  ];
}
