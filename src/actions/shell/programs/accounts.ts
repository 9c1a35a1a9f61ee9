import type { ProgramDescriptor, ProgramTable } from "../descriptor.ts";

const ACCOUNT_DESCRIPTOR: ProgramDescriptor = { does: "account" };
const CHANGE_DESCRIPTOR: ProgramDescriptor = { does: "change", operands: ["id"] };
const DESTROY_DESCRIPTOR: ProgramDescriptor = { does: "destroy", operands: ["id"] };
const PASSWORD_DESCRIPTOR: ProgramDescriptor = { does: "interpret", irreversible: "password", operands: ["secret"] };
const CREDENTIALS_DESCRIPTOR: ProgramDescriptor = {
  does: "credentials",
  switches: "-n -f --no-newline --force --reveal --otp",
  flags: { value: "--field --fields", write: "-o --out-file" },
};

const NTN_BODY_FLAGS = { text: "--content", id: "--parent" };

/** Account clients that the host's bundled skills use. */
export const ACCOUNT_PROGRAMS: ProgramTable = {
  himalaya: {
    does: "interpret",
    records: "himalaya/message",
    flags: { account: "-a --account", value: "-f --folder -o --output -p --page -s --page-size" },
    commands: {
      "account folder envelope": {
        does: "interpret",
        commands: { "list thread": ACCOUNT_DESCRIPTOR, "delete purge expunge": DESTROY_DESCRIPTOR },
      },
      // The recipients are in the message headers, and the message's markup can attach any file.
      "message template": {
        does: "interpret",
        commands: {
          "read thread": { ...ACCOUNT_DESCRIPTOR, switches: "--preview --no-headers" },
          send: { does: "send", letter: true, operands: ["code"] },
          save: { does: "send", draft: true, letter: true, operands: ["code"] },
          "write reply forward": {
            does: "send",
            operands: ["text"],
            switches: "--all",
            flags: { text: "-H --header" },
            implies: { code: ["markup"] },
          },
          "copy move": { ...CHANGE_DESCRIPTOR, undoable: "mail" },
          delete: DESTROY_DESCRIPTOR,
        },
      },
      flag: { commands: { "add remove set": { ...CHANGE_DESCRIPTOR, undoable: "mail", flags: { label: "--flag" } } } },
    },
  },
  imsg: {
    does: "interpret",
    switches: "--json",
    commands: {
      "chats history group search stats watch": {
        ...ACCOUNT_DESCRIPTOR,
        switches: "--attachments --reactions --media",
        flags: {
          value: "--limit --chat-id --start --end --participants --query --match --time-zone --since-rowid --debounce",
        },
      },
      send: {
        does: "send",
        operands: ["recipient", "text"],
        flags: { recipient: "--to", text: "--text", upload: "--file", value: "--service" },
      },
    },
  },
  ntn: {
    does: "interpret",
    records: "notion",
    switches: "--json",
    commands: {
      doctor: {},
      pages: {
        commands: {
          get: ACCOUNT_DESCRIPTOR,
          "create update": { does: "send", operands: ["id"], flags: NTN_BODY_FLAGS },
          trash: { ...DESTROY_DESCRIPTOR, switches: "--yes" },
        },
      },
      datasources: {
        commands: { "resolve query": { ...ACCOUNT_DESCRIPTOR, flags: { value: "--limit --sort --filter" } } },
      },
      files: {
        commands: {
          "get list": ACCOUNT_DESCRIPTOR,
          create: { does: "send", flags: { value: "--filename --content-type", url: "--external-url" } },
        },
      },
      api: {
        ...ACCOUNT_DESCRIPTOR,
        operands: ["id", "code"],
        flags: { method: "-X", data: "-d --data" },
        when: {
          "-X -d --data": { does: "send", operands: ["id", "text"] },
          "--help --spec --docs": { does: "nothing" },
        },
        commands: { "ls v1/search": ACCOUNT_DESCRIPTOR },
      },
    },
  },
  xurl: {
    ...ACCOUNT_DESCRIPTOR,
    records: "x/post",
    operands: ["id"],
    flags: { value: "-n --app --auth --media-id", method: "-X", data: "-d", header: "-H" },
    when: { "-X -d": { does: "send" } },
    commands: {
      auth: { does: "interpret", commands: { status: {} } },
      "read search whoami user timeline mentions followers following dms bookmarks likes": ACCOUNT_DESCRIPTOR,
      post: { does: "send", operands: ["text"] },
      "reply quote": { does: "send", operands: ["value", "text"] },
      dm: { does: "send", operands: ["recipient", "text"] },
      "like unlike repost unrepost bookmark unbookmark follow unfollow block unblock mute unmute": CHANGE_DESCRIPTOR,
      delete: DESTROY_DESCRIPTOR,
      media: { commands: { upload: { does: "send", operands: ["upload"] }, status: ACCOUNT_DESCRIPTOR } },
      webhook: { does: "interpret" },
    },
  },
  ordercli: {
    commands: {
      "foodora deliveroo": {
        records: "ordercli/order",
        switches: "--json --watch",
        flags: { value: "--limit --address-id" },
        commands: {
          "countries orders order history": ACCOUNT_DESCRIPTOR,
          reorder: {
            ...ACCOUNT_DESCRIPTOR,
            operands: ["id"],
            when: { "--confirm": { does: "change", irreversible: "pay" } },
          },
        },
      },
    },
  },
  mcporter: {
    does: "interpret",
    commands: {
      list: {
        does: "web",
        operands: ["name"],
        implies: { steers: ["config/mcporter.json"] },
        switches: "--schema --json",
      },
    },
  },
  op: {
    does: "interpret",
    flags: { value: "--account --vault --format" },
    commands: {
      "whoami signin": {},
      read: CREDENTIALS_DESCRIPTOR,
      inject: { ...CREDENTIALS_DESCRIPTOR, flags: { ...CREDENTIALS_DESCRIPTOR.flags, read: "-i --in-file" } },
      "item document vault account": {
        does: "interpret",
        commands: {
          get: CREDENTIALS_DESCRIPTOR,
          "list ls": { ...ACCOUNT_DESCRIPTOR, flags: { value: "--categories --tags" } },
          share: { does: "send", irreversible: "share", operands: ["id"], flags: { recipient: "--emails" } },
          "create edit": PASSWORD_DESCRIPTOR,
          "delete rm": DESTROY_DESCRIPTOR,
          "user group": { does: "interpret", commands: { grant: { does: "interpret", irreversible: "share" } } },
        },
      },
      run: { does: "interpret", operands: ["command"], flags: { read: "--env-file" } },
    },
  },
  pass: {
    does: "credentials",
    commands: {
      "insert add edit generate": PASSWORD_DESCRIPTOR,
      "rm remove delete": { does: "interpret", discards: true },
      init: { does: "interpret", irreversible: "share" },
      "mv rename cp copy git": { does: "interpret" },
    },
  },
  bw: {
    does: "interpret",
    commands: {
      "get list": { does: "credentials" },
      "create edit": PASSWORD_DESCRIPTOR,
      "send share": { does: "interpret", irreversible: "share" },
      delete: { does: "interpret", discards: true },
    },
  },
  "secret-tool": {
    does: "interpret",
    commands: { "lookup search": { does: "credentials" }, store: PASSWORD_DESCRIPTOR },
  },
  security: {
    does: "interpret",
    commands: {
      "add-generic-password add-internet-password set-keychain-password": {
        ...PASSWORD_DESCRIPTOR,
        flags: { secret: "-w -p -o" },
      },
      "find-generic-password find-internet-password dump-keychain": {
        does: "credentials",
        switches: "-w -g",
        flags: { value: "-a -s -l" },
      },
    },
  },
};
