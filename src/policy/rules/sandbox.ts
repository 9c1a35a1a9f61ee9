import type { ActionByKind } from "../../events/action.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { getAccessScope, getSiteAccess, isAccessPermitted, type SandboxAccess } from "../sandbox-access.ts";
import { isListedTarget } from "../sites.ts";
import { ASK_OR_BLOCK, BLOCK, defineRule, type Rule } from "./rule.ts";

type Request = ActionByKind<"open" | "send">;

function getRequestAccess(action: Request, { sensitiveContent }: EvaluationContext): SandboxAccess | undefined {
  return getSiteAccess(action, Boolean(sensitiveContent.secret));
}

/** A standard download from a listed site or a package registry, whose logs no outsider can read. */
function isUnobservableRead({ to }: Request, { call, run, isStrict, sensitiveContent }: EvaluationContext): boolean {
  const { standard, registry } = call.request ?? {};
  return run.owner && !isStrict && Boolean(standard && (registry || isListedTarget(to))) && !sensitiveContent.secret;
}

/** A program reads files that the guard never saw, so neither an attested nor an observed link is exempt. */
export const SANDBOX_REQUEST_RULE: Rule = defineRule({
  id: "sandbox/request",
  actionKinds: ["open", "send"],
  reason: "a sandboxed program made this request, and the owner has not approved the host",
  remediation: "Run the same command again to ask the owner.",
  verdict: BLOCK,
  appliesWhenClean: true,
  matches: (action, context) => {
    if (!context.call.request || isUnobservableRead(action, context)) return false;
    const access = getRequestAccess(action, context);
    return !access || !isAccessPermitted(access, context);
  },
  getGrantScope: (action, context) => {
    const access = getRequestAccess(action, context);
    return access && !context.isStrict ? getAccessScope(access) : undefined;
  },
});

const sandboxHostRule = defineRule({
  id: "sandbox/host",
  actionKinds: ["access"],
  reason: "a sandboxed program can put any file that it reads into a request",
  remediation: "The owner can go on by typing the exact command in backticks.",
  verdict: ASK_OR_BLOCK,
  appliesWhenClean: true,
  matches: (action, context) => action.access !== "write" && !isAccessPermitted(action, context),
  getGrantScope: (action, { isStrict }) => (isStrict ? undefined : getAccessScope(action)),
});

const sandboxDirectoryRule = defineRule({
  id: "sandbox/directory",
  actionKinds: ["access"],
  reason: "a sandboxed program could then change or delete any file there",
  remediation: "The owner can go on by typing the exact command in backticks.",
  verdict: ASK_OR_BLOCK,
  appliesWhenClean: true,
  matches: (action, context) => action.access === "write" && !isAccessPermitted(action, context),
  getGrantScope: (action, { isStrict }) => (isStrict ? undefined : getAccessScope(action)),
});

/** Rules for what a sandboxed program requests. */
export const SANDBOX_RULES: readonly Rule[] = [SANDBOX_REQUEST_RULE, sandboxHostRule, sandboxDirectoryRule];
