import { z } from "zod";
import { lenientOptional, optionalBoolean, optionalString, optionalUnknown } from "../payloads.ts";

const UserMessage = z.object({
  role: z.literal("user"),
  content: optionalUnknown,
  provenance: lenientOptional(
    z.object({
      kind: z.string(),
      sourceSessionKey: optionalString,
      sourceTool: optionalString,
      sourcePromptPrefix: optionalString,
      jobId: optionalString,
    }),
  ),
  __openclaw: lenientOptional(
    z.object({
      senderIsOwner: optionalBoolean,
      senderId: optionalString,
      transport: lenientOptional(z.object({ channel: optionalString })),
      replyToPreview: lenientOptional(z.object({ text: optionalString })),
      media: lenientOptional(z.array(z.object({ path: optionalString }))),
    }),
  ),
});
export type UserMessage = z.infer<typeof UserMessage>;

const AssistantMessage = z.object({
  role: z.literal("assistant"),
  provider: optionalString,
  content: lenientOptional(
    z.array(z.object({ type: z.string(), id: optionalString, name: optionalString, arguments: optionalUnknown })),
  ),
  __openclaw: lenientOptional(z.object({ runId: optionalString })),
});
export type AssistantMessage = z.infer<typeof AssistantMessage>;

/** The host's own notices and delivery mirrors are assistant messages too. */
export function isHostMessage({ provider }: AssistantMessage): boolean {
  return provider === "openclaw";
}

const ResultMessage = z.object({
  role: z.literal("toolResult"),
  toolCallId: z.string(),
  content: optionalUnknown,
  details: optionalUnknown,
  isError: optionalBoolean,
});

/** A call inside `tool_call` or a script, with its result. */
const NestedCallMessage = z.object({
  role: z.literal("custom"),
  details: z.object({
    toolCallId: z.string(),
    toolName: z.string(),
    input: optionalUnknown,
    result: optionalUnknown,
    isError: optionalBoolean,
  }),
});

const Entry = z.compile(
  z.object({ type: z.string(), cwd: optionalString, reason: optionalString, message: optionalUnknown }),
);
const Message = z.compile(
  z.discriminatedUnion("role", [UserMessage, AssistantMessage, ResultMessage, NestedCallMessage]),
);

export type TranscriptEntry =
  | z.infer<typeof Message>
  | { readonly role: "header"; readonly cwd?: string }
  | { readonly role: "reset"; readonly reason?: string };

/** Returns `undefined` for an entry that does not concern the guard. Throws if `json` is no transcript entry. */
export function parseEntry(json: string): TranscriptEntry | undefined {
  const { type, cwd, reason, message } = Entry.parse(JSON.parse(json));
  if (type === "session") return { role: "header", cwd };
  if (type === "reset") return { role: "reset", reason };
  return type === "message" ? Message.safeParse(message).data : undefined;
}
