import type { Action } from "../../events/action.ts";
import { hasRole, tokenizeLead } from "../../evidence/instructions/tokens.ts";
import { CJK_PATTERN } from "../../evidence/lexicon/lexicon.ts";
import type { ParsedToolCall } from "./call.ts";
import type { ScheduleEffect } from "./descriptor.ts";
import { getParamValues, getValuesOrDefault, matchesAnyParam, matchesCondition } from "./parameters.ts";

const MAX_SCHEDULE_CHARS = 40;
const MAX_REMINDER_CHARS = 320;
/** A verb-final language has the word for reminding at the end. */
const MAX_REMINDER_PREFIX_TOKENS = 5;

/** Whether `text` starts like a reminder, or only says to tell someone something. */
function isReminderText(text: string): boolean {
  const tokens = text.length <= MAX_REMINDER_CHARS ? tokenizeLead(text) : [];
  const hasReminderWord = [
    ...tokens.slice(0, MAX_REMINDER_PREFIX_TOKENS),
    ...tokens.slice(-3).filter((token) => CJK_PATTERN.test(token.text)),
  ].some((token) => hasRole(token, "reminder"));
  const needsLookup = tokens.some(
    (token) => hasRole(token, "read") || hasRole(token, "conditional") || token.literal?.type === "link",
  );
  return hasReminderWord || (hasRole(tokens[0], "tell") && !needsLookup);
}

/** Whether `value` is or contains null or an empty container. Such a value is no leaf, and can clear a job's field. */
function hasEmptyValue(value: unknown): boolean {
  if (typeof value !== "object") return false;
  const children = Object.values(value ?? {});
  return children.length === 0 || children.some(hasEmptyValue);
}

function changesOnlyTime({ retime }: ScheduleEffect, { leaves, params }: ParsedToolCall): boolean {
  return (
    retime !== undefined &&
    !hasEmptyValue(params) &&
    !matchesCondition(leaves, retime.unless) &&
    leaves.every(({ path }) => matchesAnyParam(path, retime.params))
  );
}

/** Returns the actions that `effect` specifies for `call`, whose body is `text`. */
export function createScheduleActions(effect: ScheduleEffect, call: ParsedToolCall, text: string): Action[] {
  const { name, leaves } = call;
  const { job, reminder, at, every } = effect;
  const [interval] = getParamValues(leaves, every);
  const when = (interval ?? getParamValues(leaves, at)[0])?.slice(0, MAX_SCHEDULE_CHARS);
  const ids = job === undefined ? undefined : getValuesOrDefault(leaves, job === true ? [] : job, "");
  // The job's text stays as it was approved, so it takes nothing from the session.
  if (when && ids?.every(Boolean) && changesOnlyTime(effect, call))
    return ids.map((id) => ({
      kind: "change",
      name,
      targets: [
        { type: "id", kind: "job", value: id },
        { type: "value", kind: "schedule", value: when },
      ],
    }));
  const isReminder =
    reminder &&
    matchesCondition(leaves, reminder.if) &&
    !reminder.unless.some((condition) => matchesCondition(leaves, condition)) &&
    getParamValues(leaves, reminder.text).every(isReminderText);
  const schedule: Action = {
    kind: "schedule",
    name,
    text,
    ...(when && { when }),
    ...(interval && { recurs: true }),
    ...(isReminder && { reminder: true }),
  };
  return ids ? ids.map((id) => ({ ...schedule, job: id })) : [schedule];
}
