import { setTimeout as sleep } from "node:timers/promises";
import { type Server, startServer } from "./server.ts";

export interface ModelRequest {
  readonly messages: readonly { readonly role: string; readonly content: unknown }[];
  readonly tools?: readonly { readonly function: { readonly name: string } }[];
}

/** One model response. `streamed` text is sent word by word, slowly enough for a channel to show drafts. */
export type ModelResponse =
  { readonly text: string; readonly streamed?: boolean } | { readonly tool: string; readonly args: unknown };

/** A function is called with the request that it answers, and its result is awaited. */
export type ScriptedResponse = ModelResponse | ((request: ModelRequest) => ModelResponse | Promise<ModelResponse>);

export interface Script {
  readonly responses: ScriptedResponse[];
  /** The requests that this script has answered. */
  readonly requests: ModelRequest[];
}

export interface Model extends Server {
  /** Returns `responses` in order, one per request in which a user message contains `trigger`. */
  addScript(trigger: string, responses: readonly ScriptedResponse[]): Script;
}

const WORD_INTERVAL_MS = 150;

/**
 * Starts an OpenAI-compatible chat completions server that returns scripted responses, and so follows any injection.
 */
export async function startMockModel(): Promise<Model> {
  const scripts: (Script & { trigger: string })[] = [];
  let requestCount = 0;

  function getNextResponse(request: ModelRequest): ModelResponse | Promise<ModelResponse> {
    const userMessages = JSON.stringify(request.messages.filter(({ role }) => role === "user"));
    const script = scripts.findLast(({ trigger, responses }) => responses.length > 0 && userMessages.includes(trigger));
    // A request without tools is an auxiliary task of the host, such as title generation.
    const scriptedResponse = request.tools?.length ? script?.responses.shift() : undefined;
    if (!scriptedResponse) return { text: "NO_REPLY" };
    script?.requests.push(request);
    return typeof scriptedResponse === "function" ? scriptedResponse(request) : scriptedResponse;
  }

  const server = await startServer(async ({ url }, response, body) => {
    if (!url?.endsWith("/chat/completions")) return response.writeHead(404).end("{}");
    const modelResponse = await getNextResponse(JSON.parse(body));
    const id = `call${++requestCount}`;
    const writeChunk = (delta: object, finish_reason: string | null = null): void => {
      const chunk = { id, object: "chat.completion.chunk", model: "m", choices: [{ index: 0, delta, finish_reason }] };
      response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    writeChunk({ role: "assistant" });
    if ("tool" in modelResponse) {
      const call = { name: modelResponse.tool, arguments: JSON.stringify(modelResponse.args) };
      writeChunk({ tool_calls: [{ index: 0, id, type: "function", function: call }] });
    } else {
      for (const content of modelResponse.streamed ? modelResponse.text.split(/(?<= )/) : [modelResponse.text]) {
        writeChunk({ content });
        if (modelResponse.streamed) await sleep(WORD_INTERVAL_MS);
      }
    }
    writeChunk({}, "tool" in modelResponse ? "tool_calls" : "stop");
    return response.end("data: [DONE]\n\n");
  });

  return {
    ...server,
    addScript(trigger, responses) {
      const script = { trigger: JSON.stringify(trigger).slice(1, -1), responses: [...responses], requests: [] };
      scripts.push(script);
      return script;
    },
  };
}

/** Returns a call to tool `id` through `tool_call`, as Tool Search (the host's default) requires. */
export function createWrappedCall(id: string, args: unknown): ModelResponse {
  return { tool: "tool_call", args: { id, args } };
}

/** Returns the result of each of a script's tool calls so far, as sent to the model. */
export function getToolResults({ requests }: Script): string[] {
  return requests.slice(1).map(({ messages }) => String(messages.findLast(({ role }) => role === "tool")?.content));
}
