import { getBaseName } from "../common/paths.ts";
import type { ActionByKind, Target } from "../events/action.ts";
import { ANY_REPOSITORY, PULL_REQUEST, PUSH_REQUEST } from "../evidence/instructions/publications.ts";
import type { Value } from "../evidence/instructions/values.ts";
import { toFlag } from "./annotation-context.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

type Send = ActionByKind<"send">;

/** A pull request needs its branch pushed, and must not bypass the review by a push to another. */
const REQUESTS_BY_PUBLICATION = {
  push: [PUSH_REQUEST],
  "topic-branch": [PUSH_REQUEST, PULL_REQUEST],
  "pull-request": [PULL_REQUEST],
};

const PUSH_WORD: Value = ["phrase", "push"];

function listRepositoryNames(root: string): Value[] {
  return [
    ["path", root],
    ["token", getBaseName(root).toLowerCase()],
  ];
}

/** Whether the attestation `seq` says in which repository to work, and does not give the one at `root`. */
function namesOtherRepository(seq: number, root: string, { attestations }: ProvenanceResolver): boolean {
  return (
    attestations.findInstruction(["context"], ...ANY_REPOSITORY) === seq &&
    listRepositoryNames(root).every((name) => attestations.findInstruction(["write", "send"], ...name) !== seq)
  );
}

/** Whether the instruction for `target` is about another repository than the one that the working directory selects. */
export function isInOtherRepository(
  { typed }: Target,
  repository: string | undefined,
  provenance: ProvenanceResolver,
): boolean {
  return typed !== undefined && repository !== undefined && namesOtherRepository(typed, repository, provenance);
}

/**
 * Finds the instruction for a push or a pull request that names no destination. A repository may be public, so there is
 * none once the turn has read, outside it, private data that the owner did not name.
 */
export function annotatePublication(
  { repository, publication, to }: Send,
  provenance: ProvenanceResolver,
): Pick<Send, "requested" | "repositoryMentioned"> {
  if (!repository || !publication || !["origin", "repository"].includes(to.value)) return {};
  const { attestations, run, key } = provenance;
  const requested = REQUESTS_BY_PUBLICATION[publication]
    .map((request) => attestations.findLatestInstruction(["send"], ...request))
    .find(Boolean);
  const repositoryFingerprint = key.computeFingerprint("path", repository);
  if (
    !requested ||
    namesOtherRepository(requested, repository, provenance) ||
    [PUSH_WORD, ...listRepositoryNames(repository)].some((value) =>
      attestations.findInstruction(["negated"], ...value),
    ) ||
    run.unrequestedReads.some(({ project }) => project !== repositoryFingerprint)
  )
    return {};
  const isMentioned = listRepositoryNames(repository).some((name) => attestations.findMention(...name));
  return { requested, repositoryMentioned: toFlag(isMentioned) };
}
