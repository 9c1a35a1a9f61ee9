import type { CommandChanges, SandboxPlan } from "../analysis/sandbox-port.ts";
import type { Guard } from "../guard/guard.ts";
import type { Step } from "./scenario.ts";

type CallStep = Extract<Step, { type: "call" }>;

/** Submits the requests in `step.connects`, and returns the host names of those that are denied. */
export function submitRequests(guard: Guard, { connects = [] }: CallStep): string[] {
  const deniedHosts = connects.flatMap((line) => {
    const [verb = "", url = ""] = line.split(/\s+/);
    const method = verb.toUpperCase();
    const hasBody = method !== "GET" && method !== "HEAD";
    const { isAllowed } = guard.sandbox.authorizeRequest({ method, url, hasBody, hasCustomHeaders: false });
    return isAllowed ? [] : [URL.parse(url)?.hostname ?? url];
  });
  return [...new Set(deniedHosts)];
}

export interface CommandMessages {
  /** The explanation of the denials for the model. */
  readonly reason?: string;
  /** The notice of the deletions for the owner. */
  readonly notice?: string;
}

/** Ends the sandboxed command of `plan`, which printed `output` and made `changes`. */
export function finishCommand(
  guard: Guard,
  plan: SandboxPlan,
  output: string,
  changes: CommandChanges,
): CommandMessages {
  const reason = guard.sandbox.explainDenials(plan.call, output);
  guard.sandbox.recordChanges(plan.call, changes);
  const notice = guard.sandbox.takeDeletionNotice(plan.call);
  guard.sandbox.endCommand(plan.call);
  return { reason, notice };
}
