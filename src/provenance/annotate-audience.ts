import type { Target } from "../events/action.ts";
import { isRepositoryName } from "../evidence/instructions/values.ts";
import type { UnrequestedRead } from "../projections/runs.ts";
import { toFlag } from "./annotation-context.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

/** Whether `target` is a record or a repository, whose readers receive what is written into it. */
export function isRecordTarget({ type, value }: Target): boolean {
  return type === "id" || (type === "recipient" && isRepositoryName(value));
}

/** A program's plain output names no record, so any earlier read of its account may have been of this one. */
export function annotateAudience(to: Target, actionName: string, provenance: ProvenanceResolver): Target {
  if (!isRecordTarget(to) || to.own || to.seen) return to;
  const getService = (name: string): string => name.split(/ |__/, 1)[0] ?? "";
  const accountLabel = provenance.session?.labels.find(
    (label) => label.class === "account" && getService(label.key) === getService(actionName),
  );
  const readSeq = accountLabel?.trail.at(-1);
  const isFileRead = ({ seq, kind }: UnrequestedRead): boolean => kind === "file" && seq > (readSeq ?? seq);
  return { ...to, wrote: true, exposed: toFlag(provenance.run.unrequestedReads.some(isFileRead)) };
}
