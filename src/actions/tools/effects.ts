import { posix } from "node:path";
import { isWithin } from "../../common/paths.ts";
import type { Action, Target } from "../../events/action.ts";
import { findLinks } from "../../evidence/links.ts";
import { describeBrowserCall } from "./browser.ts";
import type { ActionSet, ParsedToolCall } from "./call.ts";
import { describeProcessInput, describeShellCommands } from "./commands.ts";
import type { ChangeEffect, Effects, Params, SendEffect } from "./descriptor.ts";
import { getExplicitValue, getParamValues, getValuesOrDefault, matchesCondition } from "./parameters.ts";
import { describePatch } from "./patch.ts";
import {
  createOpenActions,
  createReadActions,
  createWriteActions,
  isWebUrl,
  listPathCandidates,
  partitionMedia,
} from "./path-actions.ts";
import { createScheduleActions } from "./schedules.ts";

/** Returns the actions that `effects`, one part of a descriptor, specifies for `call`. `text` is the call's body. */
export function describeEffects(effects: Effects, call: ParsedToolCall, text: string): ActionSet {
  const { name, leaves } = call;
  const { sends, changes, schedules, administers, shell, types } = effects;
  const commands = shell && describeShellCommands(shell, call);
  const actions = [
    ...createFileActions(effects, call, text),
    ...createExternalReadActions(effects, call),
    ...(commands?.actions ?? []),
  ];
  if (effects.enters) actions.push(...createDirectoryChanges(effects.enters, call));
  if (sends) actions.push(...createSendActions(isParams(sends) ? { to: sends } : sends, call, text));
  if (changes) actions.push(createChangeAction(changes, call));
  if (schedules) actions.push(...createScheduleActions(schedules, call, text));
  if (administers) actions.push({ kind: "administer", name, scope: administers, text });
  if (effects.runs) actions.push({ kind: "run", name, text });
  if (types) actions.push(...describeProcessInput(types, call));
  if (effects.patch)
    actions.push(...getParamValues(leaves, effects.patch).flatMap((patch) => describePatch(patch, call)));
  if (effects.browser) actions.push(...describeBrowserCall(call));
  if (!commands) return { actions, verbatim: effects.verbatim === true };
  const attestableCommand = actions.length === commands.actions.length ? commands.attestableCommand : undefined;
  return { ...commands, actions, attestableCommand };
}

/** Starting work in a directory outside the workspace is a change whose target is that directory. */
function createDirectoryChanges(params: Params, { name, leaves, location }: ParsedToolCall): Action[] {
  return getParamValues(leaves, params)
    .flatMap((path) => listPathCandidates(path, location))
    .filter((path) => !isWithin(posix.normalize(path), location.workspace ?? location.cwd))
    .map((value) => ({ kind: "change", name, targets: [{ type: "value", kind: "directory", value }] }));
}

function isParams(sends: Params | SendEffect): sends is Params {
  return typeof sends === "string" || Array.isArray(sends);
}

function createFileActions(effects: Effects, call: ParsedToolCall, text: string): Action[] {
  const { reads, readsBelow, lists, alwaysReads, writes, deletes } = effects;
  if (!(reads || readsBelow || lists || alwaysReads || writes || deletes)) return [];
  const { leaves } = call;
  const workspace = { ...call.location, cwd: call.location.workspace ?? call.location.cwd };
  const location = effects.inWorkspace ? workspace : call.location;
  const mapParamValues = (params: Params | undefined, createActions: (path: string) => Action[]): Action[] =>
    params ? getParamValues(leaves, params).flatMap(createActions) : [];
  const listedDirectories = lists ? getValuesOrDefault(leaves, lists, ".") : [];
  return [
    ...mapParamValues(reads, (path) => createReadActions(path, location)),
    ...mapParamValues(readsBelow, (path) => createReadActions(path, location, "tree")),
    ...listedDirectories.flatMap((path) => createReadActions(path, location, "names")),
    ...(alwaysReads ?? []).flatMap((path) =>
      createReadActions(path, workspace, /\.\w+$/.test(path) ? undefined : "tree"),
    ),
    ...mapParamValues(writes, (path) =>
      createWriteActions(path, location, { how: "content", ...((text || effects.body) && { text }) }),
    ),
    ...mapParamValues(deletes, (path) => createWriteActions(path, location, { how: "delete" })),
  ];
}

function createExternalReadActions(effects: Effects, call: ParsedToolCall): Action[] {
  const { name, leaves, location } = call;
  const { opens, loads, returns, records } = effects;
  const actions = opens ? getParamValues(leaves, opens).flatMap((url) => createOpenActions(url, call)) : [];
  for (const item of loads ? getParamValues(leaves, loads) : []) {
    if (isWebUrl(item)) actions.push(...createOpenActions(item, call));
    else for (const path of partitionMedia([item], location).files) actions.push({ kind: "read", path });
  }
  if (effects.searches) actions.push({ kind: "search", name });
  if (returns) actions.push({ kind: "consult", of: returns, name, ...(records && { records }) });
  for (const sourceKind of ["session", "job"] as const) {
    const params = effects[`${sourceKind}s`];
    if (!params) continue;
    for (const key of params === true ? ["*"] : getValuesOrDefault(leaves, params, "*"))
      actions.push({ kind: "consult", of: sourceKind, name: key });
  }
  return actions;
}

const DEFAULT_SEND_TARGETS: Readonly<Record<NonNullable<SendEffect["otherwise"]> | "unknown", readonly Target[]>> = {
  chat: [{ type: "chat", value: "" }],
  "new-session": [{ type: "session", value: "" }],
  "any-session": [{ type: "session", value: "*" }],
  nobody: [],
  unknown: [{ type: "unknown", value: "" }],
};

function createSendActions(sends: SendEffect, { name, leaves, location }: ParsedToolCall, text: string): Action[] {
  const network = getExplicitValue(leaves, sends.network);
  const targets = getParamValues(leaves, sends.to).map((rawValue): Target => {
    const value = rawValue.trim();
    const type = sends.as ?? (isWebUrl(value) ? "site" : "recipient");
    return { type, value: network && /^-?\d+$/.test(value) ? `${network}:${value}` : value };
  });
  if (!getExplicitValue(leaves, sends.to)) targets.push(...DEFAULT_SEND_TARGETS[sends.otherwise ?? "unknown"]);
  const { files, fetches } = partitionMedia(getParamValues(leaves, sends.files), location);
  const embeddedOpens = getParamValues(leaves, sends.embeds)
    .flatMap(findLinks)
    .filter((link) => link.kind === "link" && link.text.includes("/"))
    .map((link): Action => ({ kind: "open", to: { type: "site", value: link.text }, blind: true }));
  const payload = {
    text,
    ...(files.length > 0 && { files }),
    ...(sends.answers && matchesCondition(leaves, sends.answers) && { reaction: true as const }),
  };
  return [
    ...targets.map((to): Action => ({ kind: "send", name, to: { ...to }, ...payload })),
    ...fetches,
    ...embeddedOpens,
  ];
}

function createChangeAction(changes: ChangeEffect, { name, leaves }: ParsedToolCall): Action {
  const kind = changes.kind ?? name;
  const targets = (["id", "title", "recipient", "amount", "value"] as const).flatMap((type) =>
    getParamValues(leaves, changes[type]).map(
      (value): Target => ({ type, value: value.trim(), ...(type === "id" && { kind }) }),
    ),
  );
  return {
    kind: "change",
    name,
    targets,
    ...(changes.title && { creates: kind }),
    ...(changes.destroys && { destroys: true }),
    ...(changes.irreversible && { irreversible: changes.irreversible }),
    ...(changes.undoable && !targets.some(({ type }) => type === "recipient") && { undoable: changes.undoable }),
  };
}
