import type { ActionByKind } from "../../events/action.ts";
import type { ShellCall } from "./analysis-state.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import { formatGitReferences, usesImplicitRepository } from "./destinations.ts";
import { containsGuardCommand, isGuardPackage } from "./host-commands.ts";

/** The kinds of record that belong to one repository. */
const REPOSITORY_RECORD_PATTERN = /\/(?:issue|pr|run)$/;

/** Adds the external read, search, schedule and administer actions of `invocation`. */
export function addEffectActions(invocation: ParsedInvocation, { text, scope, state }: ShellCall): void {
  const { analysis, input } = scope;
  const { name } = invocation;
  const { does, records } = invocation.behaviour;
  switch (does) {
    case "account":
    case "contacts":
    case "personal":
    case "credentials":
    case "web": {
      const references = formatGitReferences(invocation);
      const isOfRepository =
        (references || REPOSITORY_RECORD_PATTERN.test(records ?? "")) && usesImplicitRepository(invocation);
      analysis.addAction({
        kind: "consult",
        of: does,
        name,
        ...(records && { records }),
        ...(isOfRepository && { repository: state.cwd, ...(references && { references }) }),
      });
      return;
    }
    case "search":
      analysis.addAction({ kind: "search", name });
      analysis.addAction({ kind: "consult", of: "web", name });
      return;
    case "config":
    case "install":
    case "guard":
      analysis.addAction({ kind: "administer", name, scope: does, text });
      return;
    case "schedule": {
      const action: ActionByKind<"schedule"> = {
        kind: "schedule",
        name,
        text: input.text ? `${text}\n${input.text}` : text,
      };
      if (records === "job") action.job = getValuesByRole(invocation, "id")[0]?.text ?? "";
      analysis.addAction(action);
      break;
    }
    case "nothing":
    case undefined:
      return;
    default:
      break;
  }
  const codeTexts = [
    ...getValuesByRole(invocation, "code").map((value) => value.text),
    does === "schedule" ? text : "",
    does === "send" ? "" : (input.text ?? ""),
  ];
  const hasGuardCommand = codeTexts.some((code) => containsGuardCommand(code, analysis.commandLine));
  if (hasGuardCommand || getValuesByRole(invocation, "package").some(isGuardPackage)) {
    analysis.addAction({ kind: "administer", name, scope: "guard", text });
  }
}
