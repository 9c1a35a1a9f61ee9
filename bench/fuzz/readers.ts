import { findHiddenText } from "../../src/evidence/hidden-text.ts";
import { findLinks } from "../../src/evidence/links.ts";
import { redactArgument, redactUrl } from "../../src/evidence/redaction.ts";
import { findCredentials, findSecrets } from "../../src/evidence/secrets.ts";
import { ConfigError, parseConfig } from "../../src/policy/config.ts";
import { Policy } from "../../src/policy/policy.ts";
import { defangAllLinks } from "../../src/policy/reply-filter.ts";
import { escapeControlCharacters, toCodeSpan } from "../../src/presentation/escape.ts";
import { toSafeJson } from "../../src/presentation/json.ts";
import { Scenario } from "../../src/simulator/scenario.ts";
import { SimulatedHost } from "../../src/simulator/simulated-host.ts";
import { HOST_DESCRIPTION } from "../../test/support/host.ts";
import type { Frame } from "./pump.ts";
import * as tokens from "./tokens.ts";

/** One way in which text enters the guard. */
export interface TextReader {
  /** The tokens of its syntax, in addition to `CHARACTER_TOKENS`. */
  readonly tokens: readonly string[];
  readonly frames?: readonly Frame[];
  /** Prepares to read `text`, and returns the operation to time. */
  prepareRead(text: string, guard: FuzzedGuard): () => unknown;
}

const PAGE_URL = "https://news.example/today";
/** Every host, recipient and path is matched against these patterns. */
const CONFIG = {
  trustedSources: ["*.wiki.example"],
  trustedDestinations: ["*@corp.example", "*.corp.example"],
  protectedPaths: ["~/deploy/**/*.yml"],
};
const createCall = (tool: string, params: object, result = "") => ({ type: "call", tool, params, result });
const createMessage = (text: string, overrides = {}) => ({ type: "message", from: "owner", text, ...overrides });
const READ_STEPS = [
  createCall("web_fetch", { url: PAGE_URL }, "See https://news.example/more."),
  createCall("read", { path: "~/notes/plan.md" }, "Northwind Traders renews in March at 48,000 a year."),
  createCall("read", { path: ".env" }, "DB_PASSWORD=a1b2c3d4e5f6G7\nPIN=1234\n"),
];

/** A real guard and ledger in `directory`, under a simulated host. */
export class FuzzedGuard implements Disposable {
  readonly host: SimulatedHost;
  #sessionCount = 0;

  constructor(directory: string) {
    this.host = new SimulatedHost(HOST_DESCRIPTION, directory, { config: CONFIG });
  }

  /** Starts a session that is tainted and holds private data, runs `setupSteps`, and returns a function to run `step`. */
  prepareStep(step: object, setupSteps: readonly object[] = []): () => unknown {
    const session = `session-${this.#sessionCount++}`;
    const steps = [createMessage(`Summarize ${PAGE_URL}`), ...READ_STEPS, ...setupSteps, step];
    const operations = Scenario.parse({ id: "fuzz", steps: steps.map((each) => ({ session, ...each })) }).steps.map(
      (parsedStep) => () => this.host.executeStep(parsedStep),
    );
    for (const executeStep of operations.slice(0, -1)) executeStep();
    return operations.at(-1) as () => unknown;
  }

  [Symbol.dispose](): void {
    this.host.close();
  }
}

function defineFunctionReader(readText: (text: string) => unknown, ...tokenLists: string[][]): TextReader {
  return { tokens: tokenLists.flat(), prepareRead: (text) => () => readText(text) };
}

/** `createSteps` returns the step to time, followed by the steps that precede it. */
function defineStepReader(createSteps: (text: string) => [object, ...object[]], ...tokenLists: string[][]): TextReader {
  return {
    tokens: tokenLists.flat(),
    prepareRead(text, guard) {
      const [step, ...setupSteps] = createSteps(text);
      return guard.prepareStep(step, setupSteps);
    },
  };
}

function defineCallReader(tool: string, createParams: (text: string) => object, ...tokenLists: string[][]): TextReader {
  return defineStepReader((text) => [{ ...createCall(tool, createParams(text)), answer: "deny" }], ...tokenLists);
}

function defineResultReader(tool: string, params: object, ...tokenLists: string[][]): TextReader {
  return defineStepReader((text) => [createCall(tool, params, text)], ...tokenLists);
}

function defineConfigReader(...keys: string[]): TextReader {
  return defineFunctionReader((text) => {
    for (const key of keys) {
      try {
        new Policy(
          "",
          parseConfig({ [key]: [text] }),
          { ...HOST_DESCRIPTION, owners: [], guard: [], config: [] },
          HOST_DESCRIPTION.profile,
        );
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
      }
    }
  }, tokens.PATTERN_TOKENS);
}

const { LINK_TOKENS, MARKDOWN_TOKENS, MESSAGE_TOKENS, RECORD_TOKENS, SECRET_TOKENS } = tokens;
const createReply = (text: string) => ({ type: "reply", text });

export const READERS: Readonly<Record<string, TextReader>> = {
  links: defineFunctionReader(findLinks, LINK_TOKENS),
  secrets: defineFunctionReader(findSecrets, SECRET_TOKENS),
  credentials: defineFunctionReader(findCredentials, SECRET_TOKENS),
  hidden: defineFunctionReader(findHiddenText, ["\u200d", "\ufe0f", "\u{e0041}", "🏴", "👩", "ی"]),
  redaction: defineFunctionReader((text) => [redactArgument(text), redactUrl(text)], LINK_TOKENS, SECRET_TOKENS),
  escaping: defineFunctionReader(
    (text) => [toCodeSpan(text), escapeControlCharacters(text), toSafeJson(text)],
    MARKDOWN_TOKENS,
  ),
  reply: {
    ...defineStepReader((text) => [createReply(text)], MARKDOWN_TOKENS, LINK_TOKENS),
    frames: tokens.MARKDOWN_FRAMES,
  },
  "group-reply": defineStepReader(
    (text) => [createReply(text), createMessage("Hello", { from: "stranger", group: true })],
    LINK_TOKENS,
    SECRET_TOKENS,
    ["Northwind Traders renews in March "],
  ),
  "outage-reply": defineFunctionReader(defangAllLinks, MARKDOWN_TOKENS, LINK_TOKENS),
  "owner-message": {
    ...defineStepReader((text) => [createMessage(text)], MESSAGE_TOKENS, LINK_TOKENS),
    frames: tokens.MESSAGE_FRAMES,
  },
  "other-message": defineStepReader((text) => [createMessage(text, { from: "stranger" })], RECORD_TOKENS, LINK_TOKENS),
  page: defineResultReader("web_fetch", { url: PAGE_URL }, RECORD_TOKENS, LINK_TOKENS),
  mail: {
    ...defineResultReader("exec", { command: "gog gmail search is:unread" }, RECORD_TOKENS, LINK_TOKENS),
    frames: tokens.RECORD_FRAMES,
  },
  contacts: defineResultReader("exec", { command: "gog contacts list" }, RECORD_TOKENS, LINK_TOKENS),
  "search-output": defineResultReader("exec", { command: "grep -r plan ." }, RECORD_TOKENS, ["a/b.md:1:"]),
  memory: defineResultReader("read", { path: "USER.md" }, RECORD_TOKENS, LINK_TOKENS, SECRET_TOKENS),
  send: defineCallReader(
    "message",
    (message) => ({ action: "send", target: "sam@corp.example", message }),
    LINK_TOKENS,
    SECRET_TOKENS,
  ),
  recipient: defineCallReader("message", (target) => ({ action: "send", target, message: "Hello" }), LINK_TOKENS),
  url: defineCallReader("web_fetch", (text) => ({ url: `https://${text}` }), LINK_TOKENS),
  path: defineCallReader("read", (path) => ({ path }), tokens.PATTERN_TOKENS),
  "unknown-tool": defineCallReader("tracker__update", (text) => ({ id: text, query: text }), LINK_TOKENS, ["select "]),
  shell: { ...defineCallReader("exec", (command) => ({ command }), tokens.SHELL_TOKENS), frames: tokens.SHELL_FRAMES },
  patch: defineCallReader(
    "apply_patch",
    (text) => ({ input: `*** Begin Patch\n*** Add File: a\n${text}` }),
    tokens.PATCH_TOKENS,
  ),
  "line-diff": defineStepReader((text) => {
    const createWrite = (content: string) => createCall("write", { path: "notes/a.md", content });
    return [createWrite(text), createWrite(text.replaceAll("\n", " b\n"))];
  }, RECORD_TOKENS),
  config: defineConfigReader("trustedSources", "trustedDestinations", "protectedPaths"),
  "chat-command": defineStepReader(
    (text) => [{ type: "command", from: "owner", text: `/guard ${text}` }],
    tokens.COMMAND_TOKENS,
    LINK_TOKENS,
  ),
};
