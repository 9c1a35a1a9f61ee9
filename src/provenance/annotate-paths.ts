import { getBaseName, getFileStem, getParentPath, isWithin, listAncestorPaths } from "../common/paths.ts";
import type { ActionByKind } from "../events/action.ts";
import { type ActionClass, SHELL_TOPIC } from "../evidence/instructions/instructions.ts";
import { listTitleWords } from "../evidence/instructions/values.ts";
import { foldText } from "../evidence/lexicon/lexicon.ts";
import { createdFileTable } from "../projections/calls.ts";
import { isCodeFile } from "../projections/files.ts";
import { traceDirectory } from "./annotate-commands.ts";
import { type AnnotationContext, toFlag } from "./annotation-context.ts";

type Write = ActionByKind<"write">;

const SHELL_PROFILE_PATTERN =
  /\/(?:\.(?:bashrc|bash_profile|bash_aliases|profile|zshrc|zshenv|zprofile)|config\.fish)$/;

function getWriteClasses({ how, from }: Write): ActionClass[] {
  if (how === "delete") return ["delete"];
  return how === "move" && !from ? ["move", "delete"] : ["write"];
}

/** A directory covers edits below it. The home directory and those above it cover only new files directly in them. */
function listCoveringDirectories({ path, how, fresh }: Write, home: string): string[] {
  if (how === "delete") return [];
  return listAncestorPaths(path).filter(
    (directory) => !isWithin(home, directory) || (fresh && directory === getParentPath(path)),
  );
}

/** The provenance path of the untrusted text that named `path`. */
function findPathSource(path: string, { provenance, home }: AnnotationContext): number[] | undefined {
  if (!isWithin(path, home) || provenance.attestations.findMention("path", path)) return undefined;
  return provenance.findSupplier("path", `~${path.slice(home.length)}`)?.path;
}

function tracePath(
  action: Write,
  isInWorkspace: boolean,
  context: AnnotationContext,
): Pick<Write, "seen" | "partSeen"> {
  const { path, how, project = getParentPath(path) } = action;
  if (how === "delete") return { seen: findPathSource(path, context) };
  if (isInWorkspace) return {};
  return { seen: findPathSource(path, context), partSeen: traceDirectory(project, context.home, context.provenance) };
}

/**
 * The words by which the owner may name a document in home: "to my notes" for a new one, "in the lab log" for an old one.
 */
function listDestinationWords({ path, how, fresh }: Write, home: string): string[] {
  const isDocument = (how === "content" || (how === "copy" && fresh)) && !isCodeFile(path);
  if (!isDocument || !isWithin(path, home) || path.includes("/.", home.length)) return [];
  if (fresh) return [foldText(path.slice(home.length + 1).split("/")[0] ?? "")];
  return foldText(getFileStem(path)).split(/[ _-]+/);
}

/** Whether an instruction has the one word of the file's base name, or asks for what belongs in a shell's profile. */
function isNamedInWords(
  { path, spelled = path, how }: Write,
  classes: readonly ActionClass[],
  { provenance: { attestations } }: AnnotationContext,
): boolean {
  const [baseWord, otherWord] = listTitleWords(getBaseName(spelled));
  if (baseWord && !otherWord && attestations.findInstruction(classes, "word", baseWord)) return true;
  const editsProfile = how === "content" && SHELL_PROFILE_PATTERN.test(spelled);
  return editsProfile && attestations.findLatestInstruction(["context"], ...SHELL_TOPIC) !== undefined;
}

export function annotateWrite(action: Write, context: AnnotationContext): Write {
  const { provenance, command, home } = context;
  const { attestations, run, evidenceCache, session } = provenance;
  const { path } = action;
  const classes = getWriteClasses(action);
  const findPathInstruction = (candidate: string): number | undefined =>
    attestations.findMention("path", candidate) && attestations.findInstruction(classes, "path", candidate);
  const exact = findPathInstruction(path);
  const isInWorkspace = isWithin(path, run.workspace);
  const destinationFingerprints = (isInWorkspace ? [] : listDestinationWords(action, home)).map((word) =>
    provenance.key.computeFingerprint("topic", `in ${word}`),
  );
  return {
    ...action,
    own: toFlag(evidenceCache.state.get(createdFileTable, `${session?.epoch ?? 0} ${path}`)),
    typed:
      exact ??
      listCoveringDirectories(action, home).values().map(findPathInstruction).find(Boolean) ??
      attestations.findInstructionOfAll(classes, destinationFingerprints) ??
      // The model chooses the working directory of an attested command, so it attests only paths in the workspace.
      (isInWorkspace ? command : undefined),
    named: toFlag(exact || command || (!isInWorkspace && isNamedInWords(action, classes, context))),
    ...tracePath(action, isInWorkspace, context),
  };
}
