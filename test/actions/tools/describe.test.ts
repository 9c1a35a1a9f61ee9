import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeCall } from "../../../src/actions/tools/describe.ts";
import { ToolDescriptor } from "../../../src/actions/tools/descriptor.ts";
import { Action } from "../../../src/events/action.ts";
import { OPENCLAW_TOOLS } from "../../../src/plugin/tools/index.ts";
import { createToolContext, summarizeCall } from "../../support/tool-summary.ts";

const context = createToolContext();
const PROPERTY_OPTIONS = { numRuns: 600 };

describe("an owner's descriptor", () => {
  const tools = {
    lamp: ToolDescriptor.parse({}),
    pager: ToolDescriptor.parse({ sends: "alert.people.phone", body: "alert.words" }),
    desk: ToolDescriptor.parse({
      by: "verb",
      actions: {
        "list get": { returns: "account", records: "ticket" },
        close: { changes: { id: "n", kind: "ticket" } },
      },
    }),
  };

  test.each([
    ["lamp", { on: true }, ""],
    ["pager", { alert: { people: [{ phone: "1" }, { phone: "2" }] } }, "send recipient=1; send recipient=2"],
    ["pager", {}, "send unknown"],
    ["desk", { verb: "get" }, "consult account ticket"],
    ["desk", { verb: "close", n: 4 }, "change ticket=4"],
    ["desk", { verb: "list get" }, "consult tool; change"],
    ["desk", { Verb: "get" }, "consult account ticket; consult tool; change"],
  ])("describes %s %j", (tool, params, actions) => expect(summarizeCall(tool, params, tools)).toBe(actions));

  test("specifies the body parameters", () => {
    const { redactedParams } = describeCall(
      { tool: "pager", params: { alert: { words: "fire", level: "high" } } },
      createToolContext(tools),
    );
    expect(redactedParams).toEqual({ alert: { words: "…", level: "…" } });
  });

  test.each([
    [{ send: "to" }, "send"],
    [{ reads: "a..b" }, "expected a parameter"],
    [{ returns: "mail" }, "account"],
    [{ when: [{ if: { param: "a", is: "(" } }] }, "regular expression"],
  ])("is rejected with a reason: %j", (descriptor, reason) => {
    expect(ToolDescriptor.safeParse(descriptor).error?.message).toContain(reason);
  });
});

describe("a wrapper is described as its inner call", () => {
  const url = "https://site.example/a";

  test.each([
    { id: "web_fetch", args: { url } },
    { id: " openclaw:core:web_fetch", input: { url } },
    { toolId: "web_fetch", url },
    { name: "web_fetch", args: {}, "args.url": url },
    { id: "tool_call", args: { id: "web_fetch", args: { url } } },
  ])("%j", (params) => {
    expect(describeCall({ tool: "tool_call", params }, context)).toEqual(
      describeCall({ tool: "web_fetch", params: { url } }, context),
    );
  });

  test("an MCP tool does not match a built-in descriptor", () => {
    expect(describeCall({ tool: "tool_call", params: { id: "mcp:box:screen" } }, context).tool).toBe("box__screen");
  });

  test("a wrapper with no parsable inner call is a run", () =>
    expect(summarizeCall("tool_call", { id: "some prose" })).toBe("run"));
});

test("a Code Mode script is a run only under Node, and is never stored", () => {
  const params = { code: "go()", command: "go()" };
  const [quickjs, node] = (["quickjs", "node"] as const).map((script) =>
    describeCall({ tool: "exec", params, script }, context),
  );
  expect(quickjs).toMatchObject({ actions: [], redactedParams: { code: "…", command: "…" } });
  expect(node?.actions).toEqual([{ kind: "run", name: "exec", text: "go()" }]);
});

test("decoy arguments hide no action", () => {
  const deeplyNestedJson = `${"[".repeat(99)}${"]".repeat(99)}`;
  expect(summarizeCall("write", { deeplyNestedJson, path: "~/.zshrc" })).toBe("write content /home/me/.zshrc; run fed");
  const decoys = { Action: "list", ACTION: "search", a_ction: "inspect" };
  expect(summarizeCall("plugins", { ...decoys, action: "disable", pluginId: "provenance-guard" })).toContain(
    "administer guard",
  );
  expect(summarizeCall("sessions_search", { SessionKey: "clean" })).toContain("consult session *");
  const command = "echo a > b";
  expect(summarizeCall("exec", { command, work_dir: "/tmp" })).toBe(`${summarizeCall("exec", { command })}; run fed`);
});

test("the largest arguments are parsed without overflow", () => {
  const input = "*** Delete File: @a/../b \n".repeat(35_000);
  expect(describeCall({ tool: "apply_patch", params: { input } }, context).actions.length).toBeGreaterThan(35_000);
  const paths = Array.from({ length: 15_000 }, (_, index) => `/a/${index}`);
  expect(describeCall({ tool: "fs__delete_files", params: { paths } }, context).actions).toHaveLength(15_001);
});

const tool = fc.oneof(
  fc.constantFrom(...Object.keys(OPENCLAW_TOOLS)),
  fc.constantFrom(
    "x__send_mail",
    "getThing",
    "create_note",
    "db__query",
    "run_shell",
    "pay",
    "__proto__",
    "constructor",
  ),
  fc.string(),
);
const action = fc.constantFrom(
  ...Object.values(OPENCLAW_TOOLS).flatMap(({ actions = {} }) =>
    Object.keys(actions).flatMap((names) => names.split(" ")),
  ),
  ..."act batch open type fill upload".split(" "),
);

test("any arguments give well-formed actions", async () => {
  const key = fc.constantFrom(
    ..."path url to id args command input request actions fields job keys hex env sql __proto__".split(" "),
  );
  const value = fc.oneof(
    fc.anything({ key, withBigInt: true, withNullPrototype: true, maxDepth: 3 }),
    fc.webUrl(),
    fc.json(),
  );
  const actionParams = fc
    .tuple(action, action, fc.dictionary(key, value))
    .map(([name, kind, rest]) => ({ ...rest, action: name, kind }));
  await fc.assert(
    fc.property(tool, fc.oneof(actionParams, value), (name, params) => {
      for (const described of describeCall({ tool: name, params }, context).actions) Action.parse(described);
    }),
    PROPERTY_OPTIONS,
  );
});

test("no body is stored, however short or deep", async () => {
  const key = fc.constantFrom(
    ..."body content text message subject title newText description html_body password".split(" "),
  );
  const parentKeys = fc.array(fc.constantFrom("job", "payload", "request", "items"), { maxLength: 3 });
  await fc.assert(
    fc.property(tool, action, key, parentKeys, fc.boolean(), (name, actionName, field, parents, isJsonEncoded) => {
      const body = parents.reduce<object>(
        (inner, parent) => ({ [parent]: isJsonEncoded ? JSON.stringify(inner) : [inner] }),
        { [field]: "zebra" },
      );
      const { redactedParams, actions } = describeCall(
        { tool: name, params: { action: actionName, ...body } },
        context,
      );
      expect(
        JSON.stringify([redactedParams, actions.map((described) => "name" in described && described.name)]),
      ).not.toContain("zebra");
    }),
    PROPERTY_OPTIONS,
  );
});

test("the redacted arguments yield the same actions as the original ones", () => {
  const calls: [string, unknown][] = [
    ["message", { action: "send", target: "ana@corp.example", message: "Hi", media: "a.png" }],
    ["apply_patch", { input: "*** Begin Patch\n*** Add File: a.md\n+zebra\n*** End Patch" }],
    ["mail__send", { message: { to: "ana@corp.example", body: "zebra" } }],
  ];
  for (const [name, params] of calls) {
    const { redactedParams } = describeCall({ tool: name, params }, context);
    expect(JSON.stringify(redactedParams)).not.toContain("zebra");
    expect(summarizeCall(name, redactedParams)).toBe(summarizeCall(name, params));
  }
});
