import type { BrowserProfile } from "../../common/host-profile.ts";

const READ_STEPS =
  "doctor status start stop profiles tabs focus close screenshot console requests errors text emulate pdf hover scroll scrollIntoView resize";

/** The steps and parameters of OpenClaw's `browser` tool. */
export const BROWSER_PROFILE: BrowserProfile = {
  steps: {
    ...Object.fromEntries(READ_STEPS.split(" ").map((step) => [step, "read"] as const)),
    snapshot: "snapshot",
    act: "dispatch",
    batch: "batch",
    open: "navigate",
    navigate: "navigate",
    type: "type",
    insertText: "type",
    fill: "fill",
    upload: "upload",
    dialog: "dialog",
    press: "press",
    click: "click",
    clickCoords: "click-position",
    select: "interact",
    drag: "interact",
    download: "download",
    waitfordownload: "await-download",
    evaluate: "evaluate",
    wait: "wait",
    importprofile: "change-profile",
  },
  params: {
    action: "action",
    kind: "kind",
    request: "request",
    steps: "actions",
    tab: "targetId",
    text: "text",
    fields: "fields",
    fieldValue: "value",
    uploads: "paths",
    downloadPath: "path",
    script: "fn",
    key: "key",
    dialogText: "promptText",
    dialogAccept: "accept",
    labels: "labels",
    submit: "submit",
    dragStart: "startRef",
    selector: "selector",
    element: "ref",
  },
  urlParams: ["targetUrl", "url"],
  elementPrefixes: ["@", "ref="],
};
