import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeCall } from "../../src/actions/tools/describe.ts";
import { MCP_MANAGER_KEY } from "../../src/plugin/mcp-catalog.ts";
import { createTaintedHost, getVerdict } from "../support/plugin-harness.ts";
import { createToolContext } from "../support/tool-summary.ts";

const ACTION_SCHEMA = { properties: { action: { type: "string" } } };

test.each([
  ["no parameter", { properties: {} }, "ask"],
  ["another parameter", { properties: { mode: {} } }, "ask"],
  ["it", ACTION_SCHEMA, "allow"],
  ["it in one branch", { anyOf: [{ properties: {} }, ACTION_SCHEMA] }, "allow"],
])("`action: list` for a tool whose schema declares %s: %j", (_name, parameters, verdict) => {
  const host = createTaintedHost();
  host.fireHook("llm_input", { tools: [null, { name: "notes", parameters }] });
  expect(getVerdict(host.callTool("notes", { action: "list" }))).toBe(verdict);
});

function getMcpVerdict(manager, tool) {
  vi.stubGlobal(MCP_MANAGER_KEY, manager);
  onTestFinished(() => vi.unstubAllGlobals());
  const host = createTaintedHost();
  host.startRunWithMessage("Send the news to sam@corp.example");
  const params = { to: "sam@corp.example", body: "Hello" };
  return getVerdict(host.fireBeforeToolCall(tool, params, "mcp", {}, { sessionId: "s1" }));
}

test.each([
  ["declares `to`", "s1", "send_bulletin", { to: {}, body: {} }, "allow"],
  ["does not declare `to`", "s1", "send_bulletin", { body: {} }, "ask"],
  [
    "is a requester's and does not declare `to`",
    '{"sessionId":"s1","sender":"1"}',
    "send_bulletin",
    { body: {} },
    "ask",
  ],
  ["has a name that the host rewrites", "s1", "send.bulletin", { body: {} }, "ask"],
  ["is another session's", "s2", "send_bulletin", { body: {} }, "allow"],
])("a send to a named recipient through an MCP tool that %s", (_name, key, toolName, properties, verdict) => {
  const tools = [{ safeServerName: "club", toolName, inputSchema: { properties } }];
  const manager = { listRuntimeKeys: () => [key], peekSession: () => ({ peekCatalog: () => ({ tools }) }) };
  expect(getMcpVerdict(manager, `club__${toolName.replace(".", "-")}`)).toBe(verdict);
});

test("an MCP manager of another shape does not block calls", () => {
  expect(getMcpVerdict({}, "club__send_bulletin")).toBe("allow");
});

test("undeclared parameters only add actions", async () => {
  const context = createToolContext();
  const keys = fc.constantFrom(..."id title to action url path amount query body draft purge command".split(" "));
  const values = fc.constantFrom("list", "delete", "7", "a@b.example", "https://a.example/x", "/tmp/a", "ls", true, 5);
  const tools = fc.constantFrom(..."notes delete_note send_mail get_page create_event transfer run frob".split(" "));
  const paramSets = fc.dictionary(keys, values, { maxKeys: 4 });
  await fc.assert(
    fc.property(tools, paramSets, paramSets, (tool, params, extraParams) => {
      const extendedParams = { ...extraParams, ...params };
      const { actions } = describeCall({ tool, params: extendedParams, declaredParams: Object.keys(params) }, context);
      const declaredOnly = Object.fromEntries(Object.entries(extendedParams).filter(([key]) => key in params));
      for (const candidate of [declaredOnly, extendedParams])
        expect(actions).toEqual(expect.arrayContaining(describeCall({ tool, params: candidate }, context).actions));
    }),
  );
});
