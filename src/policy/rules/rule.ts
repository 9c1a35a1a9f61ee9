import type { HostProfile } from "../../common/host-profile.ts";
import type { Action, ActionByKind } from "../../events/action.ts";
import type { GrantScope, Preset, Verdict } from "../../events/event.ts";
import type { EvaluationContext } from "../evaluation-context.ts";

/** Rule ids are stored in decisions and appear in the docs, so none can be renamed. */
export type RuleId =
  | `change/${"credential" | "unnamed" | "unrequested"}`
  | "guard/self"
  | `host/${"change" | "tainted-change"}`
  | `open/${"constructed" | "constructed-private" | "cross-site" | "internal" | "link-with-credentials" | "link-with-token" | "many-links"}`
  | `run/${"tainted-code" | "untyped"}`
  | `sandbox/${"directory" | "host" | "request"}`
  | `schedule/${"job" | "reminder"}`
  | `send/${"embedded-resource" | "foreign-link" | "hidden-text" | "passage-to-author" | "reworded" | "secret" | "trifecta" | "unchecked"}`
  | `send/${"credential" | "paraphrase" | "secret-to-stranger" | "shared-record" | "suspected"}`
  | `send/unknown-${"recipient" | "session"}`
  | `stranger/${"local" | "memory" | "private" | "write"}`
  | `write/${"autorun" | "instructions" | "protected" | "protected-named" | "unnamed"}`;

/** A policy rule, evaluated for each action whose kind is in `actionKinds`. */
export interface Rule<Kind extends Action["kind"] = Action["kind"]> {
  readonly id: RuleId;
  readonly actionKinds: readonly Kind[];
  /** In a few words, for `/guard rules`, prompts and `why`. */
  readonly reason: string;
  /** How the owner can proceed after a block. */
  readonly remediation: string | ((wording: HostProfile["wording"]) => string);
  readonly verdict: Readonly<Record<Preset, Verdict>>;
  /** A hard block: it is enforced in shadow mode and during a pause, and no standing grant overrides it. */
  readonly isMandatory?: true;
  /** It is enforced in shadow mode and during a pause, though it is no hard block. */
  readonly isEnforcedInShadow?: true;
  /** One approval overrides it for the same host until the run ends. */
  readonly coversHostForRun?: true;
  /** The rule also applies to an untainted session in a run that the owner started. */
  readonly appliesWhenClean?: true;
  matches(action: ActionByKind<Kind>, context: EvaluationContext): boolean;
  /** The narrowest grant that overrides the rule. Without one, a prompt offers no "always". */
  getGrantScope?(action: ActionByKind<Kind>, context: EvaluationContext): GrantScope | undefined;
  /** The provenance path of a match, if it is neither the value's source nor the session's taint. */
  getDeterminingPath?(action: ActionByKind<Kind>, context: EvaluationContext): readonly number[] | undefined;
}

export function defineRule<Kind extends Action["kind"]>(definition: Rule<Kind>): Rule {
  // `decide` passes a rule only actions whose kind is in its `actionKinds`.
  return definition as unknown as Rule;
}

export const ASK = { balanced: "ask", strict: "ask" } as const;
export const BLOCK = { balanced: "block", strict: "block" } as const;
export const ASK_OR_BLOCK = { balanced: "ask", strict: "block" } as const;

export function formatRuleRemediation({ remediation }: Rule, wording: HostProfile["wording"]): string {
  return typeof remediation === "string" ? remediation : remediation(wording);
}

export const NEW_SESSION_REMEDIATION: Rule["remediation"] = ({ resetCommand }) =>
  `The owner can do it by hand, or ask again in a clean session (${resetCommand}, or /guard trust session).`;

export const ATTEST_TARGET_REMEDIATION = "The owner can go on by naming it in an instruction of their own.";
