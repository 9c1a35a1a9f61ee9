import type { ActionByKind, Target } from "../../events/action.ts";
import { findLinks, isFileName } from "../../evidence/links.ts";
import type { ShellCall } from "./analysis-state.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import { createGitRemoteTarget, createTarget, getRecordTargets, usesImplicitRepository } from "./destinations.ts";

/** Matches labels, mailboxes and flags whose messages the server eventually deletes. */
const EXPIRING_LABEL_PATTERN = /trash|spam|junk|delete/i;
/** Matches a message id, or a mailbox or flag that is known to retain the message. Mailbox names are localized. */
const RETAINING_OPERAND_PATTERN =
  /^(?:[\w-]{0,64}\d[\w-]{0,64}|inbox|archives?|\[gmail\]\/all mail|seen|flagged|answered)$/i;

function retainsMessages(invocation: ParsedInvocation): boolean {
  return (
    !getValuesByRole(invocation, "id", "label").some(({ text }) => EXPIRING_LABEL_PATTERN.test(text)) &&
    getValuesByRole(invocation, "id").every(({ text }) => RETAINING_OPERAND_PATTERN.test(text))
  );
}

/** Whether the arguments keep the change within the class that its descriptor declares as `undoable`. */
function isUndoable(invocation: ParsedInvocation): boolean {
  const { does, undoable } = invocation.behaviour;
  const texts = getValuesByRole(invocation, "text", "title");
  const isStatic = [...texts, ...getValuesByRole(invocation, "id", "label")].every(({ kind }) => kind === "literal");
  // The guests of an event are judged as sends.
  const hasRecipient = undoable !== "event" && getValuesByRole(invocation, "recipient").length > 0;
  if (invocation.isUncertain || !isStatic || hasRecipient) return false;
  // New text in an existing record overwrites the old text.
  if (does === "destroy" || (does === "change" && texts.length > 0)) return false;
  if (undoable === "mail") return retainsMessages(invocation);
  const links = undoable === "event" ? texts.flatMap(({ text }) => findLinks(text)) : [];
  return !links.some(({ kind, text }) => kind === "link" && !isFileName(text));
}

function getChangeTargets(invocation: ParsedInvocation, recipients: readonly Target[]): Target[] {
  const { does, irreversible } = invocation.behaviour;
  return [
    ...getRecordTargets(invocation, does === "create" ? "title" : "id"),
    // Record ids are scoped to a repository.
    ...getValuesByRole(invocation, "repository", "setting").map((value) => createTarget("value", value)),
    ...getValuesByRole(invocation, "remote-url").map(createGitRemoteTarget),
    ...(irreversible ? recipients : []),
  ];
}

/** Adds the change actions of `invocation`. An irreversible change also targets the `recipients` that gain access. */
export function addChangeActions(
  invocation: ParsedInvocation,
  recipients: readonly Target[],
  { state, scope: { analysis } }: ShellCall,
): void {
  const { name } = invocation;
  const { does, records, discards, irreversible, undoable } = invocation.behaviour;
  if (does === "change" || does === "destroy" || does === "create" || irreversible) {
    const action: ActionByKind<"change"> = { kind: "change", name, targets: getChangeTargets(invocation, recipients) };
    if (does === "create") action.creates = records ?? name;
    if (usesImplicitRepository(invocation)) action.repository = state.cwd;
    if (does === "destroy") action.destroys = true;
    if (irreversible) action.irreversible = irreversible;
    else if (undoable && isUndoable(invocation)) action.undoable = undoable;
    analysis.addAction(action);
  }
  if (discards) analysis.addAction({ kind: "change", name, targets: [], destroys: true });
}
