import { type Action, type ActionByKind, isIrreversible, type Target } from "../events/action.ts";
import type { ActionClass, InstructionClass } from "../evidence/instructions/instructions.ts";
import { AMOUNT_MARKER } from "../evidence/instructions/payments.ts";
import { getServiceRequest } from "../evidence/instructions/publications.ts";
import { DIRECTIONS } from "../evidence/lexicon/vocabulary.ts";
import { jobTable } from "../projections/jobs.ts";
import { annotateAudience } from "./annotate-audience.ts";
import { isInOtherRepository } from "./annotate-publications.ts";
import { annotateTarget } from "./annotate-targets.ts";
import type { AnnotationContext } from "./annotation-context.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

/** `gh pr merge`, `merge_pull_request` or `mergeBranch`, but not `update_merge_request`. */
const MERGE_NAME_PATTERN = /(?:^|__|[ .])merge|(?:accept|auto)[_-]?merge|merge$/i;

const CLASSES_BY_IRREVERSIBILITY: Readonly<Record<NonNullable<ActionByKind<"change">["irreversible"]>, ActionClass[]>> =
  {
    pay: ["pay"],
    book: ["book"],
    share: ["share"],
    password: ["write"],
    payee: ["pay", "write"],
    device: ["write"],
  };

function getChangeClasses({ destroys, irreversible, targets }: ActionByKind<"change">): InstructionClass[] {
  if (destroys) return ["delete"];
  const directions = targets.filter(({ type, kind }) => type === "value" && kind === "direction");
  // No instruction attests a toggle, or arguments that contradict each other.
  if (directions.length > 0) return DIRECTIONS.filter((name) => directions.every(({ value }) => value === name));
  return irreversible ? CLASSES_BY_IRREVERSIBILITY[irreversible] : ["write", "send"];
}

/**
 * The instruction that asks for the kind of the undoable `action`. Not every service keeps a new document private, so
 * the owner must name the service, and the document must have no private passage.
 */
function findUndoableRequest(
  { undoable = "document", server = "" }: ActionByKind<"change">,
  { provenance: { attestations }, passages }: AnnotationContext,
): number | undefined {
  if (undoable !== "document") return attestations.findInstruction(["context"], "topic", undoable);
  return passages.length === 0 ? attestations.findLatestInstruction(["send"], ...getServiceRequest(server)) : undefined;
}

/** The instruction to cancel a reminder, if `action` deletes only jobs that are reminders. */
function findCancellationRequest(
  { destroys, targets }: ActionByKind<"change">,
  { attestations, evidenceCache }: ProvenanceResolver,
): number | undefined {
  const isReminder = ({ kind, value }: Target): boolean =>
    kind === "job" && evidenceCache.state.get(jobTable, value)?.isReminder === true;
  return destroys && targets.length > 0 && targets.every(isReminder)
    ? attestations.findInstruction(["delete"], "topic", "reminder")
    : undefined;
}

/**
 * Whether `action` does more to its record than the owner asked for. A merge changes a branch, which a comment does
 * not, and a payment or a refund with no amount may be larger than the sum that they gave.
 */
function exceedsInstruction(
  { name, irreversible, targets }: ActionByKind<"change">,
  { attestations }: ProvenanceResolver,
): boolean {
  if (MERGE_NAME_PATTERN.test(name)) return !attestations.findInstruction(["context"], "topic", "merge");
  const omitsAmount = irreversible === "pay" && targets.every(({ type }) => type !== "amount");
  return omitsAmount && attestations.findInstruction(["pay"], ...AMOUNT_MARKER) !== undefined;
}

export function annotateChange(action: ActionByKind<"change">, context: AnnotationContext): Action {
  const { provenance, command, hasLink } = context;
  const revocation = exceedsInstruction(action, provenance) ? { typed: undefined, own: undefined } : {};
  const classes = getChangeClasses(action);
  const targetContext = {
    ...context,
    needsRecordNumber: action.repository !== undefined && MERGE_NAME_PATTERN.test(action.name),
  };
  const annotated = action.targets.map(
    (target): Target => ({
      ...annotateAudience(annotateTarget(target, classes, targetContext), action.name, provenance),
      ...revocation,
    }),
  );
  // With the record attested, its container needs no verb of its own: "delete issue 12 in acme/shop".
  const record = annotated.find(({ type, typed }) => typed && (type === "id" || type === "title"));
  const isContainer = ({ type, kind, typed }: Target): boolean => type === "value" && kind === undefined && !typed;
  const targets = annotated.map((target) => {
    // Any new time goes with an instruction for the job, and `getChangeClasses` has checked the direction.
    if (target.type === "value" && (target.kind === "schedule" || target.kind === "direction"))
      return { ...target, typed: annotated.find(({ typed }) => typed)?.typed };
    if (isInOtherRepository(target, action.repository, provenance)) return { ...target, typed: undefined };
    return record && isContainer(target) ? annotateTarget(target, ["context"], context) : target;
  });
  const isUndoable = action.undoable && !hasLink && !isIrreversible(action);
  const requested = isUndoable ? findUndoableRequest(action, context) : findCancellationRequest(action, provenance);
  return { ...action, targets, typed: command, requested };
}
