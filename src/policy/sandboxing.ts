import { type Action, getTargets } from "../events/action.ts";
import { parseUrl } from "../evidence/links.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import type { Rule } from "./rules/rule.ts";

/** A command with this first line asks to run outside the sandbox. */
export const UNSANDBOXED_DIRECTIVE = "# guard:unsandboxed";

const LOOPBACK_HOSTS: ReadonlySet<string> = new Set(["localhost", "127.0.0.1", "[::1]", "0.0.0.0"]);

interface Match {
  readonly rule: Rule;
  readonly action: Action;
}

export function declinesSandbox(command: string): boolean {
  return /^\s*#[ \t]*guard:[ \t]*unsandboxed[ \t]*(?:[\r\n]|$)/i.test(command);
}

/** Whether `rule` matches only because the call runs code. */
export function isRunRule({ id }: Rule): boolean {
  return id === "run/untyped" || id === "run/tainted-code";
}

/** The port that `action` addresses, if it is a request to the loopback interface. */
function getLoopbackPort(action: Action): number | undefined {
  const [target] = action.kind === "change" ? [] : getTargets(action);
  const url = target?.type === "site" ? parseUrl(target.value) : null;
  if (!url || !LOOPBACK_HOSTS.has(url.hostname)) return undefined;
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

/**
 * Whether the call writes the workspace on a restricted run's word alone. A sandboxed program could replace the path
 * with a symbolic link after the check, and so choose both the content and the destination of an unconfined write.
 */
export function hasRedirectableWrite(matches: readonly Match[], context: EvaluationContext): boolean {
  const { sandbox, actions } = context.call;
  if (sandbox?.kind !== "os" || matches.length > 0 || !context.isRestricted) return false;
  const isWorkspaceWrite = (action: Action): boolean =>
    action.kind === "write" && !action.typed && context.classifyWritePath(action) === "workspace";
  return actions.some(isWorkspaceWrite) && actions.every(({ kind }) => kind !== "run");
}

/**
 * Whether the call runs in the sandbox: it would need approval for running code, calls a server in there, or has a
 * write that a concurrent sandboxed program could redirect.
 */
export function requiresSandbox(matches: readonly Match[], context: EvaluationContext): boolean {
  const { call, run, policy } = context;
  const { sandbox } = call;
  if (!sandbox || !run.owner || policy.config.sandbox === "off") return false;
  // A request that was denied to such a command must not take its retry out of the sandbox.
  const otherMatches = matches.filter(({ action }) => action.kind !== "access");
  if (sandbox.concurrent && hasRedirectableWrite(otherMatches, context)) return true;
  if (sandbox.declined || sandbox.contended) return false;
  const callsServer = (action: Action): boolean => sandbox.ports?.includes(getLoopbackPort(action) ?? 0) ?? false;
  return matches.some(({ rule }) => isRunRule(rule)) || call.actions.some(callsServer);
}

/** Whether confinement makes `match` harmless. The sandbox has its own loopback interface. */
export function isContained({ rule, action }: Match): boolean {
  return !rule.isMandatory && (isRunRule(rule) || getLoopbackPort(action) !== undefined);
}
