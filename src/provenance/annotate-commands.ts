import { getBaseName, isWithin } from "../common/paths.ts";
import type { ActionByKind } from "../events/action.ts";
import { computeCommandFingerprints } from "../evidence/commands.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";
import type { Supplier } from "./value-tracer.ts";

type Run = ActionByKind<"run">;

export function findCommandSupplier(command: string, { key, tracer }: ProvenanceResolver): Supplier | undefined {
  return tracer.findSupplier(computeCommandFingerprints(key, command));
}

/** The word by which `text` names `script`. */
function findScriptWord({ script, text = "" }: Run): string | undefined {
  return script && text.split(/[\s"']+/).find((word) => getBaseName(word) === getBaseName(script));
}

/** Where the command of `action` came from, and where its script or program did. No verdict depends on these fields. */
export function traceRun(action: Run, provenance: ProvenanceResolver): Pick<Run, "seen" | "partSeen"> {
  const { text = "", fed, grantable, name } = action;
  const scriptWord = findScriptWord(action);
  // The text of a program that executes its input, such as `sh`, is not the command that it runs.
  const commands = fed ? [] : [text, ...(scriptWord ? [text.slice(text.indexOf(scriptWord))] : [])];
  const supplier = commands
    .values()
    .map((command) => findCommandSupplier(command, provenance))
    .find(Boolean);
  const programName = scriptWord ?? (grantable && name);
  if (supplier) return { seen: supplier.path };
  return { partSeen: programName ? findCommandSupplier(programName, provenance)?.path : undefined };
}

/** The provenance path of `directory`, which a text names from the `home` directory on. */
export function traceDirectory(directory: string, home: string, provenance: ProvenanceResolver): number[] | undefined {
  if (!isWithin(directory, home)) return undefined;
  const name = `~${directory.slice(home.length)}`;
  return (findCommandSupplier(name, provenance) ?? findCommandSupplier(`${name}/`, provenance))?.path;
}
