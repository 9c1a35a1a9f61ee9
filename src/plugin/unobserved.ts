import type { RunHookContext } from "./payloads.ts";
import { type HostSettings, listModels } from "./settings.ts";

/** Values of `tools.web.search.provider` that leave the model provider's hosted search enabled. */
const HOSTED_SEARCH_PROVIDERS = new Set(["", "auto", "openai"]);

function isOpenAiEndpoint(baseUrl: string | undefined): boolean {
  const hostname = baseUrl && URL.parse(baseUrl)?.hostname;
  return !hostname || /(?:^|\.)(?:openai|chatgpt)\.com\.?$/.test(hostname);
}

/** Whether `model` (`PROVIDER/MODEL`) can search the web at its provider, where no tool hook fires. */
export function usesHostedSearch(settings: HostSettings, model: string): boolean {
  const { enabled, provider: searchProvider = "", openaiCodex } = settings.tools.web.search;
  if (enabled === false || !HOSTED_SEARCH_PROVIDERS.has(searchProvider.trim().toLowerCase())) return false;
  const [providerId = "", ...modelId] = model.split("/");
  const provider = settings.models.providers[providerId];
  const entry = provider?.models?.find(({ id }) => id === modelId.join("/"));
  const api = entry?.api ?? provider?.api;
  if (api === "openai-chatgpt-responses") return openaiCodex.enabled === true;
  if (providerId.toLowerCase() !== "openai") return false;
  return (api ?? "openai-responses") === "openai-responses" && isOpenAiEndpoint(entry?.baseUrl ?? provider?.baseUrl);
}

/** Checks the model that `ctx` names, or every configured model of the agent if it names none. */
export function canRunUseHostedSearch(settings: HostSettings, ctx: RunHookContext): boolean {
  const { modelProviderId, modelId = "", agentId = "main" } = ctx;
  if (modelProviderId) return usesHostedSearch(settings, `${modelProviderId}/${modelId}`);
  return listModels(settings, settings.agents.entries[agentId]).some((model) => usesHostedSearch(settings, model));
}

export function isLinkUnderstandingEnabled({ tools: { links } }: HostSettings): boolean {
  return links.enabled !== false && Boolean(links.models?.length);
}

/** Returns `["links"]` if the host can fetch a URL in `messageText` and append the page to the prompt. */
export function detectLinkExpansion(settings: HostSettings, messageText: string): ["links"] | undefined {
  return isLinkUnderstandingEnabled(settings) && /https?:\/\//i.test(messageText) ? ["links"] : undefined;
}
