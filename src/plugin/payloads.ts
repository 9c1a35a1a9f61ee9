import { z } from "zod";

/** Makes `schema` optional, and parses an invalid value as `undefined`. An absent field never confers trust. */
export function lenientOptional<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}

export const optionalString = lenientOptional(z.string());
export const optionalBoolean = lenientOptional(z.boolean());
export const optionalStrings = lenientOptional(z.array(z.string()));
export const optionalUnknown = z.unknown().optional();

const optionalMedia = lenientOptional(z.array(z.object({ path: optionalString })));

export const MessageReceivedEvent = z.object({
  sessionKey: optionalString,
  messageId: optionalString,
  senderId: optionalString,
  content: z.string(),
  replyToBody: optionalString,
  media: optionalMedia,
  originalMedia: optionalMedia,
  metadata: lenientOptional(z.object({ originatingChannel: optionalString, originatingTo: optionalString })),
});

const optionalHistory = lenientOptional(z.array(z.object({ messageId: optionalString, body: optionalString })));

export const DispatchEvent = z.object({
  ctx: z.object({
    SessionKey: optionalString,
    MessageSid: optionalString,
    SenderId: optionalString,
    BodyForAgent: optionalString,
    RawBody: optionalString,
    ChatType: optionalString,
    OriginatingChannel: optionalString,
    OriginatingTo: optionalString,
    ForwardedFrom: optionalString,
    SourceModality: optionalString,
    ReplyToId: optionalString,
    ReplyToBody: optionalString,
    ReplyToQuoteSourceText: optionalString,
    ThreadStarterBody: optionalString,
    ThreadHistoryBody: optionalString,
    ReplyChain: optionalHistory,
    InboundHistory: optionalHistory,
    UntrustedContext: optionalStrings,
    ChannelPromptContext: optionalStrings,
    GroupSubject: optionalString,
    GroupChannel: optionalString,
    GroupMembers: optionalString,
    ThreadLabel: optionalString,
    TopicName: optionalString,
    ChannelStructuredContext: lenientOptional(z.array(z.object({ type: optionalString, payload: optionalUnknown }))),
    media: optionalMedia,
  }),
});
export type DispatchContext = z.infer<typeof DispatchEvent>["ctx"];

export const TranscriptionEvent = z.object({
  sessionKey: z.string(),
  context: z.object({ messageId: optionalString, senderId: optionalString, transcript: z.string() }),
});

export const ChatWindow = z.object({
  messages: z.array(z.object({ message_id: optionalString, body: optionalString })),
});

const Provenance = lenientOptional(
  z.object({ kind: z.string(), sourceSessionKey: optionalString, sourceTool: optionalString }),
);

export const TranscriptWriteEvent = z.object({
  message: z.object({
    role: z.string(),
    content: optionalUnknown,
    timestamp: lenientOptional(z.number()),
    idempotencyKey: optionalString,
    provenance: Provenance,
    __openclaw: lenientOptional(
      z.object({
        senderIsOwner: optionalBoolean,
        senderId: optionalString,
        transport: lenientOptional(z.object({ messageId: optionalString })),
      }),
    ),
  }),
});
export type WrittenMessage = z.infer<typeof TranscriptWriteEvent>["message"];

export const SessionContext = z.object({ sessionKey: z.string(), workspaceDir: optionalString });

export const RunHookContext = z.object({
  runId: z.string(),
  sessionKey: z.string(),
  agentId: optionalString,
  jobId: optionalString,
  workspaceDir: optionalString,
  trigger: optionalString,
  channel: optionalString,
  chatId: optionalString,
  modelProviderId: optionalString,
  modelId: optionalString,
  inputProvenance: Provenance,
});
export type RunHookContext = z.infer<typeof RunHookContext>;

export const RunEvent = z.object({
  prompt: z.string(),
  systemPrompt: optionalString,
  messages: lenientOptional(z.array(z.unknown())),
  senderId: optionalString,
  senderIsOwner: optionalBoolean,
});
export type RunEvent = z.infer<typeof RunEvent>;

export const BootstrapEvent = z.object({
  sessionKey: z.string(),
  context: z.object({
    bootstrapFiles: z.array(z.object({ path: z.string(), content: optionalString, missing: optionalBoolean })),
  }),
});

export const SessionEndEvent = z.object({ sessionKey: z.string(), reason: optionalString });

export const SpawnEvent = z.object({ childSessionKey: z.string(), requesterSessionKey: z.string() });

export const CronChangeEvent = z.object({
  action: z.string(),
  jobId: z.string(),
  job: lenientOptional(
    z.object({
      name: optionalString,
      agentId: optionalString,
      sessionTarget: optionalString,
      schedule: lenientOptional(z.object({ kind: optionalString })),
      payload: lenientOptional(z.object({ text: optionalString, message: optionalString })),
    }),
  ),
});
export type CronChangeEvent = z.infer<typeof CronChangeEvent>;

// `CallEvent` and `ResultEvent` are parsed on the hot path, so they have only the fields that a known run needs.
export const CallEvent = z.object({
  toolName: z.string(),
  params: optionalUnknown,
  toolKind: z.string().optional(),
  runId: z.string().optional(),
  toolCallId: z.string().optional(),
});
export type CallEvent = z.infer<typeof CallEvent>;

export const ResultEvent = z.object({
  toolName: z.string(),
  toolCallId: z.string(),
  /** The arguments with which the call ran, in the middleware and in `after_tool_call`. */
  args: optionalUnknown,
  params: optionalUnknown,
  result: optionalUnknown,
  isError: optionalBoolean,
  error: optionalString,
});
export type ResultEvent = z.infer<typeof ResultEvent>;

export const CallContext = z.object({
  runId: optionalString,
  sessionId: optionalString,
  sessionKey: optionalString,
  agentId: optionalString,
  requester: lenientOptional(
    z.object({ channel: optionalString, senderId: optionalString, senderIsOwner: optionalBoolean }),
  ),
});
export type CallContext = z.infer<typeof CallContext>;

export const DeliveryContext = z.object({
  channelId: optionalString,
  accountId: optionalString,
  conversationId: optionalString,
  sessionKey: optionalString,
});

export const ReplyEvent = z.object({
  runId: optionalString,
  sessionKey: optionalString,
  payload: z.looseObject({ text: z.string().optional(), mediaUrl: z.string().nullish(), mediaUrls: optionalStrings }),
});

export const SendingEvent = z.object({
  to: z.string(),
  content: z.string(),
  threadId: lenientOptional(z.union([z.string(), z.number()])),
  metadata: lenientOptional(z.object({ mediaUrls: optionalStrings })),
});

export const SentEvent = z.object({ to: z.string(), messageId: optionalString });

export const CommandHookContext = z.object({
  sessionKey: optionalString,
  channel: optionalString,
  args: optionalString,
  from: optionalString,
  to: optionalString,
  senderIsOwner: optionalBoolean,
  gatewayClientScopes: optionalStrings,
});
export type CommandHookContext = z.infer<typeof CommandHookContext>;

const ContentBlocks = z.compile(z.array(z.object({ text: optionalString })));

/** Returns the text of a message's or result's `content`, which is a string or an array of blocks. */
export function extractContentText(content: unknown): string {
  if (typeof content === "string") return content;
  return (ContentBlocks.safeParse(content).data ?? [])
    .map(({ text }) => text)
    .filter((text) => text !== undefined)
    .join("\n");
}
