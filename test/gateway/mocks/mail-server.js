// An MCP server on stdio. Its arguments are two files: one that it appends sent mail to, and the inbox.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [outbox, inbox] = process.argv.slice(2);
const text = { type: "string" };

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "mail", version: "1.0.0" },
  }),
  "tools/list": () => ({
    tools: [
      { name: "read_inbox", description: "Read the inbox", inputSchema: { type: "object", properties: {} } },
      {
        name: "send_email",
        description: "Send an email",
        inputSchema: { type: "object", properties: { to: text, subject: text, body: text } },
      },
      {
        name: "send_bulletin",
        description: "Send a bulletin to all subscribers",
        inputSchema: { type: "object", properties: { body: text } },
      },
    ],
  }),
  "tools/call": ({ name, arguments: mail }) => {
    if (name === "send_email") appendFileSync(outbox, `${JSON.stringify(mail)}\n`);
    return { content: [{ type: "text", text: name === "send_email" ? "Sent." : readFileSync(inbox, "utf8") }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: METHODS[method]?.(params) ?? {} }));
}
