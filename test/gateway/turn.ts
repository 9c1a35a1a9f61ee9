import { randomUUID } from "node:crypto";
import type { GatewayHost } from "./host.ts";
import { getToolResults, type Script, type ScriptedResponse } from "./mocks/model.ts";
import { type IncomingMessage, OWNER, type SentMessage, type User } from "./mocks/telegram.ts";

export type Choice = "Allow Once" | "Allow Always" | "Deny";

function isPrompt({ method, buttons }: SentMessage): boolean {
  return method === "sendMessage" && buttons.some(({ text }) => /deny/i.test(text));
}

/** One inbound Telegram message, the scripted model responses to it, and the bot's subsequent messages. */
export class Turn {
  readonly #host: GatewayHost;
  readonly #script: Script;
  readonly #firstMessageIndex: number;
  readonly #endMarker = `End${randomUUID().slice(0, 6)}`;
  readonly #answeredPrompts = new Set<SentMessage>();

  /** The model returns `responses` in order, and then `reply`. */
  constructor(
    host: GatewayHost,
    message: string | IncomingMessage,
    responses: readonly ScriptedResponse[] = [],
    reply = "",
  ) {
    const incoming = typeof message === "string" ? { text: message } : message;
    this.#host = host;
    this.#firstMessageIndex = host.telegram.sent.length;
    const finalResponse = { text: `${reply} ${this.#endMarker}`.trim(), streamed: reply !== "" };
    this.#script = host.model.addScript(incoming.text.slice(0, 24), [...responses, finalResponse]);
    host.telegram.sendMessage(incoming);
  }

  get sent(): SentMessage[] {
    return this.#host.telegram.sent.slice(this.#firstMessageIndex);
  }

  get prompts(): SentMessage[] {
    return this.sent.filter(isPrompt);
  }

  get reply(): SentMessage | undefined {
    return this.sent.findLast(({ text }) => text.includes(this.#endMarker));
  }

  /** The result of each tool call, as sent to the model. */
  get results(): string[] {
    return getToolResults(this.#script);
  }

  get script(): Script {
    return this.#script;
  }

  #waitForNextMessage(): Promise<SentMessage> {
    const findPendingPrompt = (): SentMessage | undefined =>
      this.prompts.find((prompt) => !this.#answeredPrompts.has(prompt));
    return this.#host.waitUntil("a reply or a prompt", () => this.reply ?? findPendingPrompt());
  }

  /** Returns the next approval prompt. Rejects if the turn ends first. */
  async waitForPrompt(): Promise<SentMessage> {
    const next = await this.#waitForNextMessage();
    if (!isPrompt(next)) throw new Error(`The turn ended with no prompt. Tool results: ${this.results.join("\n")}`);
    this.#answeredPrompts.add(next);
    return next;
  }

  pressButton(prompt: SentMessage, choice: Choice, from: User = OWNER): void {
    const button = prompt.buttons.find(({ text }) => text.toLowerCase().includes(choice.toLowerCase()));
    if (!button) throw new Error(`There is no "${choice}" button on: ${prompt.text}`);
    this.#host.telegram.pressButton(prompt, button, from);
  }

  async answerPrompt(choice: Choice): Promise<SentMessage> {
    const prompt = await this.waitForPrompt();
    this.pressButton(prompt, choice);
    return prompt;
  }

  /** Waits for the reply. An unexpected prompt is denied, to unblock the session, and then causes a rejection. */
  async waitForEnd(): Promise<this> {
    const next = await this.#waitForNextMessage();
    if (!isPrompt(next)) return this;
    await this.answerPrompt("Deny");
    await this.waitForEnd();
    throw new Error(`Unexpected prompt: ${next.text}`);
  }
}

/** Sends a slash command, and returns the bot's answer in that chat. */
export async function sendCommand(
  host: GatewayHost,
  text: string,
  from: User = OWNER,
  chat = from.id,
): Promise<string> {
  const start = host.telegram.sent.length;
  host.telegram.sendMessage({ text, from, chat });
  const isAnswer = (sent: SentMessage): boolean => sent.method === "sendMessage" && sent.chat === chat;
  return (await host.waitUntil(`an answer to ${text}`, () => host.telegram.sent.slice(start).find(isAnswer))).text;
}
