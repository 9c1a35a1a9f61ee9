import type { ToolDescriptor, ToolTable } from "../../actions/tools/descriptor.ts";
import { REDIRECT_CONDITIONS } from "./redirects.ts";

const JOB_ID_PARAMS = ["jobId", "id"];
const SCHEDULE_FIELDS = ["kind", "at", "expr", "everyMs", "tz"];
const JOB_TIME_PARAMS = { at: ["**.at", "**.atMs"], every: ["**.expr", "**.cron", "**.everyMs", "**.every"] };

/** The host accepts a job nested, flat or under `data`, so its parameters are matched at any depth. */
const JOB_CONTENT_EFFECTS: ToolDescriptor = {
  body: ["**.message", "**.text", "**.script", "**.command", "**.argv"],
  sends: { to: "**.to", otherwise: "nobody", network: "**.delivery.channel" },
};

const AUTOMATIONS_DESCRIPTOR: ToolDescriptor = {
  when: REDIRECT_CONDITIONS,
  actions: {
    status: { returns: "machine" },
    list: { jobs: true, returns: "machine", records: "job" },
    "get runs": { jobs: JOB_ID_PARAMS, returns: "machine", records: "job" },
    add: {
      ...JOB_CONTENT_EFFECTS,
      schedules: {
        job: true,
        ...JOB_TIME_PARAMS,
        reminder: {
          if: { param: [...JOB_TIME_PARAMS.at, ...JOB_TIME_PARAMS.every] },
          text: "**.message",
          unless: [
            { param: ["**.kind", "**.scheduleKind"], isNot: "at|cron|every|systemEvent|agentTurn" },
            { param: ["**.pacing.*", "**.trigger.*"] },
            { param: ["**.script", "**.command", "**.argv", "**.toolsAllow", "**.allowUnsafeExternalContent"] },
            // `declarationKey` replaces the existing job with that key.
            { param: ["**.threadId", "**.sessionKey", "**.agentId", "**.declarationKey"] },
            { param: "**.mode", is: "webhook" },
            { param: "**.sessionTarget", isNot: "main|current|isolated" },
          ],
        },
      },
    },
    update: {
      ...JOB_CONTENT_EFFECTS,
      schedules: {
        job: JOB_ID_PARAMS,
        ...JOB_TIME_PARAMS,
        retime: {
          params: ["action", ...JOB_ID_PARAMS, ...SCHEDULE_FIELDS.map((field) => `**.schedule.${field}`)],
          unless: { param: "**.kind", isNot: "at|cron|every" },
        },
      },
      jobs: JOB_ID_PARAMS,
    },
    remove: { changes: { id: JOB_ID_PARAMS, kind: "job", destroys: true } },
    run: { changes: { id: JOB_ID_PARAMS, kind: "job" } },
    next_check: {},
    wake: { schedules: {}, body: "text" },
  },
};

const OTHER_SESSION_EFFECT = { value: ["sessionKey", "targets.sessionKey"] };

/** Tools for other sessions and scheduled work. */
export const SESSION_TOOLS: ToolTable = {
  automations: AUTOMATIONS_DESCRIPTOR,
  cron: AUTOMATIONS_DESCRIPTOR,
  intent: {
    actions: {
      create: { schedules: {}, body: ["description", "triggerKeywords"] },
      list: { sessions: true, returns: "machine", records: "intent" },
      cancel: { changes: { id: "id", kind: "intent", destroys: true } },
    },
  },
  create_goal: { schedules: {}, body: "objective" },
  get_goal: {},
  update_goal: {},
  suggest_task: { schedules: {}, body: ["title", "prompt"] },
  dismiss_task: {},
  heartbeat_respond: { sends: { otherwise: "chat" }, body: ["notificationText", "summary"] },
  sessions_spawn: {
    sends: { otherwise: "new-session" },
    body: ["task", "attachments.content"],
    opens: "projectGitUrl",
    enters: "cwd",
    when: [
      // Another runtime or machine does not pass its calls through this host's hooks.
      { if: { param: "runtime", isNot: "subagent" }, runs: true },
      { if: { param: "placement.*", isNot: "local|gateway" }, runs: true },
    ],
  },
  sessions_send: {
    sends: { to: "sessionKey", as: "session", otherwise: "any-session" },
    sessions: "sessionKey",
    body: "message",
  },
  sessions_yield: { when: [{ if: { param: "acknowledgment" }, sends: { otherwise: "chat" }, body: "acknowledgment" }] },
  sessions_history: { sessions: "sessionKey", when: [{ if: { param: "sessionId" }, sessions: true }] },
  sessions_search: { sessions: "sessionKey" },
  sessions_list: {
    returns: "machine",
    when: [
      { if: { param: ["messageLimit", "includeLastMessage", "includeDerivedTitles"], isNot: "0" }, sessions: true },
    ],
  },
  sessions: {
    actions: {
      "cloud_profiles group_list": { returns: "machine" },
      patch: {
        when: [
          {
            if: { param: ["sessionKey", "targets.*", "model"] },
            changes: { value: [...OTHER_SESSION_EFFECT.value, "model"] },
          },
        ],
      },
      "reset delete": { changes: { ...OTHER_SESSION_EFFECT, destroys: true } },
      assign_owner: { changes: { ...OTHER_SESSION_EFFECT, recipient: "ownerId", irreversible: "share" } },
      "group_set group_rename group_delete": { changes: { value: ["names", "name", "to"] } },
    },
  },
  session_status: { returns: "machine", when: [{ if: { param: "model" }, changes: { value: "model" } }] },
  agents_list: { returns: "machine" },
  agents_wait: { sessions: true },
  subagents: { defaultAction: "list", actions: { "list wait": { sessions: true }, cancel: {} } },
};
