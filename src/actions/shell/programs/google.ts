import type { ProgramDescriptor, ProgramTable } from "../descriptor.ts";

const READ_DESCRIPTOR: ProgramDescriptor = {
  does: "account",
  switches:
    "--all --all-pages --today --tomorrow --week --weekday --include-body --full --oldest --local --fail-empty --raw-query --all-drives --no-all-drives --unread --exact",
  flags: {
    value:
      "--max --limit --page --cursor --from --to --days --since --query --format --body-format --headers -z --timezone --cal --calendars --event-types --parent --fields --from-contact --order --thread --depth --type",
  },
};
const FETCH_DESCRIPTOR: ProgramDescriptor = {
  does: "account",
  flags: { value: "--format", write: "--out --output" },
  needs: "write",
};
const DESTROY_DESCRIPTOR: ProgramDescriptor = { does: "destroy", operands: ["id"] };
const SHARING_SETTINGS_DESCRIPTOR: ProgramDescriptor = {
  does: "interpret",
  commands: {
    "list get": READ_DESCRIPTOR,
    "add create update": {
      does: "interpret",
      irreversible: "share",
      operands: ["recipient"],
      flags: { recipient: "--email --forward" },
    },
  },
};

const MAIL_DESCRIPTOR: ProgramDescriptor = {
  does: "send",
  switches: "--quote --no-quote",
  flags: {
    recipient: "--to --cc --bcc",
    text: "--subject --body --body-html --note",
    upload: "--body-file --body-html-file --note-file --attach",
    value: "--reply-to-message-id --thread-id",
  },
  // The other participants of the thread do not appear in the command.
  when: { "--reply-all": { implies: { recipient: ["everyone on the thread"] } } },
};
const LABEL_DESCRIPTOR: ProgramDescriptor = {
  does: "change",
  undoable: "mail",
  operands: ["id"],
  flags: { label: "--add --remove" },
};

const EVENT_FLAGS = {
  value: "--from --to --event-color --reminder --rrule --send-updates --timezone --start-timezone --end-timezone",
  text: "--description --location",
  recipient: "--attendees --add-attendee",
};

const TASK_FLAGS = { text: "--notes", value: "--due --repeat --repeat-count --repeat-until --parent --previous" };

/** The client for Google Workspace that the host's bundled skill uses. */
export const GOOGLE_PROGRAMS: ProgramTable = {
  gog: {
    does: "interpret",
    switches:
      "-j --json -p --plain --no-input --non-interactive -y --yes --force -v --verbose --results-only --readonly --gmail-no-send --wrap-untrusted",
    flags: { account: "-a --account", value: "--color --select", name: "--client" },
    commands: {
      version: {},
      time: { commands: { now: { flags: { value: "--timezone" } } } },
      auth: {
        does: "interpret",
        commands: {
          "list status doctor services": { switches: "--check --markdown" },
          tokens: {
            does: "credentials",
            flags: { write: "-o --out --out-file" },
            commands: { delete: DESTROY_DESCRIPTOR },
          },
        },
      },
      "gmail mail email": {
        records: "gog/message",
        commands: {
          "search find query ls list get raw history url": READ_DESCRIPTOR,
          "messages thread labels": { commands: { "search get list": READ_DESCRIPTOR, modify: LABEL_DESCRIPTOR } },
          batch: { commands: { modify: LABEL_DESCRIPTOR, delete: DESTROY_DESCRIPTOR } },
          "archive mark-read unread": { does: "change", undoable: "mail", operands: ["id"] },
          trash: DESTROY_DESCRIPTOR,
          attachment: FETCH_DESCRIPTOR,
          send: MAIL_DESCRIPTOR,
          // The forwarded message is payload that the command does not show.
          forward: { ...MAIL_DESCRIPTOR, implies: { code: ["message"] } },
          "reply reply-all": { ...MAIL_DESCRIPTOR, implies: { recipient: ["everyone on the thread"] } },
          drafts: {
            records: "gog/draft",
            commands: {
              "list get": READ_DESCRIPTOR,
              "create reply reply-all forward": { ...MAIL_DESCRIPTOR, draft: true },
              update: MAIL_DESCRIPTOR,
              send: { does: "send" },
              delete: DESTROY_DESCRIPTOR,
            },
          },
          "filters forwarding autoforward delegates": SHARING_SETTINGS_DESCRIPTOR,
          settings: {
            does: "interpret",
            commands: { "filters forwarding autoforward delegates": SHARING_SETTINGS_DESCRIPTOR },
          },
        },
      },
      calendar: {
        records: "gog/event",
        commands: {
          "events event get list calendars colors search freebusy conflicts acl": READ_DESCRIPTOR,
          // Any calendar other than the owner's primary one may be readable by others.
          create: {
            does: "create",
            operands: ["recipient"],
            switches: "--all-day",
            flags: { ...EVENT_FLAGS, title: "--summary" },
            commands: { primary: { does: "create", undoable: "event" } },
          },
          update: {
            does: "change",
            publishes: true,
            operands: ["value", "id"],
            flags: { ...EVENT_FLAGS, text: `${EVENT_FLAGS.text} --summary` },
          },
          respond: {
            does: "change",
            publishes: true,
            operands: ["value", "id"],
            flags: { value: "--status", text: "--comment" },
          },
          delete: { does: "destroy", operands: ["value", "id"] },
          "delete-calendar": DESTROY_DESCRIPTOR,
        },
      },
      drive: {
        records: "gog/file",
        commands: {
          "search ls get permissions url drives tree du inventory": READ_DESCRIPTOR,
          download: FETCH_DESCRIPTOR,
          upload: { does: "send", operands: ["upload"], flags: { id: "--parent", value: "--name" } },
          share: {
            does: "send",
            irreversible: "share",
            operands: ["id"],
            flags: { recipient: "--email --domain", setting: "--role --to" },
          },
          comments: {
            commands: { "list get": READ_DESCRIPTOR, create: { does: "send", operands: ["id", "text"] } },
          },
          rename: { does: "change", publishes: true, operands: ["id", "text"] },
          move: { does: "change", operands: ["id", "value"], flags: { id: "--parent" } },
          delete: { ...DESTROY_DESCRIPTOR, switches: "--permanent" },
        },
      },
      chat: {
        records: "gog/space",
        commands: {
          "spaces threads": { commands: { "list find": READ_DESCRIPTOR } },
          messages: {
            commands: {
              list: READ_DESCRIPTOR,
              send: { does: "send", operands: ["id"], flags: { text: "--text", value: "--thread" } },
            },
          },
          dm: {
            commands: { send: { does: "send", operands: ["recipient"], flags: { text: "--text", value: "--thread" } } },
          },
        },
      },
      contacts: {
        commands: {
          "list search get": { ...READ_DESCRIPTOR, does: "contacts" },
          // The owner did not choose these addresses.
          "directory other": { commands: { "list search": READ_DESCRIPTOR } },
          delete: DESTROY_DESCRIPTOR,
        },
      },
      people: { commands: { "me get search relations": READ_DESCRIPTOR } },
      tasks: {
        records: "gog/task",
        commands: {
          "list get": READ_DESCRIPTOR,
          lists: { ...READ_DESCRIPTOR, operands: ["code"], commands: { list: READ_DESCRIPTOR } },
          add: { does: "create", undoable: "task", flags: { ...TASK_FLAGS, title: "--title" } },
          "done undo": { does: "change", undoable: "task", operands: ["value", "id"] },
          update: {
            does: "change",
            operands: ["value", "id"],
            flags: { text: "--title --notes", value: "--due --status" },
          },
          delete: { does: "destroy", operands: ["value", "id"] },
          clear: DESTROY_DESCRIPTOR,
        },
      },
      sheets: {
        records: "gog/file",
        commands: {
          "get metadata": READ_DESCRIPTOR,
          "update append": {
            does: "send",
            operands: ["id", "value", "text"],
            flags: { text: "--values-json", value: "--input --insert" },
          },
          clear: { does: "destroy", operands: ["id", "value"] },
        },
      },
      "docs slides": {
        records: "gog/file",
        commands: {
          "cat info": READ_DESCRIPTOR,
          export: FETCH_DESCRIPTOR,
          "write insert update": {
            does: "send",
            operands: ["id", "text"],
            switches: "--append",
            flags: { text: "--text", upload: "--file", value: "--index" },
          },
          comments: { commands: { "list get": READ_DESCRIPTOR, add: { does: "send", operands: ["id", "text"] } } },
        },
      },
    },
  },
};
