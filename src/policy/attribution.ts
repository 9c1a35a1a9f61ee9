import { type Action, getTargets } from "../events/action.ts";
import type { SourceRole } from "../events/event.ts";
import type { DecisionRequest, EvaluationContext } from "./evaluation-context.ts";
import type { Rule } from "./rules/rule.ts";

/** The provenance path of the source that supplied something to a call, and what it supplied. */
export interface Attribution {
  readonly role: SourceRole;
  readonly path: readonly number[];
}

/** The values of `action` that the owner did not instruct. */
function listUnattestedValues(action: Action): readonly { seen?: number[]; partSeen?: number[] }[] {
  if (action.kind === "run" || action.kind === "write") return [action];
  // The directory of a git remote is not part of its name.
  return getTargets(action)
    .filter(({ typed }) => !typed)
    .map((target) => (target.type === "site" ? target : { seen: target.seen }));
}

/** Whether `rule` concerns the text of `action`, so that the source of an address or link in that text is relevant. */
function concernsText(rule: Rule, { kind }: Action): boolean {
  return rule.id !== "write/unnamed" && ["run", "write", "schedule", "administer"].includes(kind);
}

/** Finds the source of what made `rule` match `action`. Having been read before the call makes no source a supplier. */
export function findAttribution(
  rule: Rule,
  action: Action,
  { cites, detail }: DecisionRequest,
  context: EvaluationContext,
): Attribution | undefined {
  const values = listUnattestedValues(action);
  const rulePath = rule.getDeterminingPath?.(action, context);
  const listCandidates = (): [SourceRole, readonly number[] | undefined][] => {
    if (rule.id === "send/foreign-link") return [["argument", cites?.trail]];
    if (rule.getDeterminingPath && action.kind !== "run") return [["payload", rulePath]];
    return [
      ["code", rulePath],
      ["value", values.find(({ seen }) => seen)?.seen ?? detail.seen],
      ["part", values.find(({ partSeen }) => partSeen)?.partSeen],
      ["argument", concernsText(rule, action) ? cites?.trail : undefined],
    ];
  };
  const [role, path] = listCandidates().find(([, candidatePath]) => candidatePath?.length) ?? [];
  return role && path && { role, path };
}
