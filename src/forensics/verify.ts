import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { HostProfile } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import { evidenceReferenceTable } from "../projections/indexes.ts";
import type { ProjectionStore } from "../projections/projection-store.ts";
import { Projections, readCheckpointSeq } from "../projections/projections.ts";
import { decodeMessagePack } from "../storage/encoding.ts";
import { toLedgerError } from "../storage/errors.ts";
import { type KeyValueStore, openTemporaryStore } from "../storage/key-value-store.ts";
import { Ledger } from "../storage/ledger.ts";
import { LEDGER_FILE_NAMES, readAnchor, readKey } from "../storage/ledger-directory.ts";
import { encodeHex } from "../storage/ledger-key.ts";
import { computeRecordHash, GENESIS_HASH, isDetailErased, readRecordHash } from "../storage/record-codec.ts";
import { getEventSession, type ProgressCallback } from "./ledger-snapshot.ts";

export interface IntegrityProblem {
  readonly kind: "edited" | "removed" | "reordered" | "cut" | "anchor" | "evidence" | "projections" | "damaged";
  /** The first invalid event, if it can be identified. */
  readonly seq?: number;
  readonly says: string;
}

export interface Verification {
  readonly ok: boolean;
  readonly events: number;
  /** The seq of the anchored event. */
  readonly anchored: number;
  /** The seq at which the projections were last saved. */
  readonly projected: number;
  readonly problem?: IntegrityProblem;
}

/** Classifies the hash chain error at `seq`, by locating the expected successor record and the anchored record. */
function diagnoseChainError(ledger: Ledger, seq: number): IntegrityProblem {
  const previousRecord = ledger.readRecord(seq - 1);
  const previousHash = previousRecord ? readRecordHash(previousRecord) : GENESIS_HASH;
  for (const { key, value } of ledger.readRecords(seq)) {
    if (computeRecordHash(ledger.key, previousHash, value) === readRecordHash(value))
      return { kind: "reordered", seq, says: `Event ${seq} was reordered: it now stands at ${key}.` };
  }
  const isAnchorShifted = Iterator.from(ledger.readRecords(seq)).some(
    ({ key, value }) => key < ledger.anchor.seq && encodeHex(readRecordHash(value)) === ledger.anchor.hash,
  );
  return isAnchorShifted || !ledger.readRecord(seq)
    ? { kind: "removed", seq, says: `Event ${seq} was removed.` }
    : { kind: "edited", seq, says: `Event ${seq} was edited: it does not match its hash.` };
}

/** Verifies each record's hash against its predecessor's, and the tail against the anchor. */
export function checkChain(ledger: Ledger): IntegrityProblem | undefined {
  const chainError = ledger.findChainError();
  if (chainError) return diagnoseChainError(ledger, chainError.seq);
  const { head, anchor } = ledger;
  const expectedHeadSeq = Math.max(anchor.seq, readCheckpointSeq(ledger.state) ?? 0);
  if (expectedHeadSeq > head.seq) {
    const suffix = expectedHeadSeq > head.seq + 1 ? `, with all after it up to ${expectedHeadSeq}` : "";
    return { kind: "cut", seq: head.seq + 1, says: `Event ${head.seq + 1} was cut from the tail${suffix}.` };
  }
  const problem = ledger.findAnchorMismatch();
  return problem ? { kind: "anchor", seq: anchor.seq, says: `The log was replaced: ${problem}.` } : undefined;
}

function compareStores(saved: KeyValueStore, rebuilt: KeyValueStore): IntegrityProblem | undefined {
  const findDifferingKey = (store: KeyValueStore, otherStore: KeyValueStore): Buffer | undefined =>
    Iterator.from(store.scanPrefix(Buffer.alloc(0))).find(({ key, value }) => {
      const otherValue = otherStore.get(key);
      return (
        !otherValue ||
        !(otherValue.equals(value) || isDeepStrictEqual(decodeMessagePack(otherValue), decodeMessagePack(value)))
      );
    })?.key;
  const key = findDifferingKey(saved, rebuilt) ?? findDifferingKey(rebuilt, saved);
  const remediation = "`provenance-guard rebuild` makes them again from the log.";
  return key && { kind: "projections", says: `The saved projections differ from a rebuild at ${key}. ${remediation}` };
}

function checkEvidence(ledger: Ledger, state: ProjectionStore): IntegrityProblem | undefined {
  let earliestProblem: IntegrityProblem | undefined;
  for (const [digest, { seq }] of state.entries(evidenceReferenceTable)) {
    const bytes = ledger.getBlob(digest);
    if (
      (!bytes || ledger.computeBlobDigest(bytes) !== digest) &&
      seq < (earliestProblem?.seq ?? Number.POSITIVE_INFINITY)
    )
      earliestProblem = {
        kind: "evidence",
        seq,
        says: `The evidence of event ${seq} was ${bytes ? "edited" : "removed"}.`,
      };
  }
  return earliestProblem;
}

/** Rebuilds the projections from the log, and verifies the saved projections, erased details and evidence blobs. */
function checkContents(
  ledger: Ledger,
  profile: HostProfile,
  onProgress?: ProgressCallback,
): IntegrityProblem | undefined {
  using temporaryStore = openTemporaryStore();
  const rebuilt = new Projections(temporaryStore, profile);
  const checkpointSeq = readCheckpointSeq(ledger.state);
  /** By session, the first event whose detail is erased and that no later `forgot` event accounts for. */
  const erasedSeqBySession = new Map<string | undefined, number>();
  let projectionProblem: IntegrityProblem | undefined;
  const compareProjections = (): void => {
    rebuilt.save();
    projectionProblem = compareStores(ledger.state, temporaryStore);
  };
  if (checkpointSeq === 0) compareProjections();
  for (const { key: seq, value } of ledger.readRecords()) {
    const event = ledger.decodeRecord(seq, value);
    rebuilt.applyEvent(event);
    if (isDetailErased(value) && !erasedSeqBySession.has(getEventSession(event)))
      erasedSeqBySession.set(getEventSession(event), seq);
    if (event.type === "forgot") erasedSeqBySession.delete(event.session);
    if (seq === checkpointSeq) compareProjections();
    if (rebuilt.unsavedCount < LIMITS.checkpointEvents) continue;
    rebuilt.save();
    onProgress?.(seq, ledger.head.seq);
  }
  const [seq] = erasedSeqBySession.values();
  if (seq)
    return { kind: "edited", seq, says: `Event ${seq} was edited: its details are gone, and nobody forgot them.` };
  return checkEvidence(ledger, rebuilt.state) ?? projectionProblem;
}

function inspectLedger(directory: string, profile: HostProfile, onProgress?: ProgressCallback): Verification {
  using ledger = Ledger.open(directory, "inspect");
  const problem = checkChain(ledger) ?? checkContents(ledger, profile, onProgress);
  const projected = readCheckpointSeq(ledger.state) ?? 0;
  return { ok: !problem, events: ledger.head.seq, anchored: ledger.anchor.seq, projected, problem };
}

/**
 * Verifies the ledger in `directory`. Corruption is returned as a problem. Throws `LedgerError` if the ledger does not
 * exist or is unreadable for another reason.
 */
export function verifyLedger(directory: string, profile: HostProfile, onProgress?: ProgressCallback): Verification {
  const createFailure = (problem: IntegrityProblem): Verification => ({
    ok: false,
    events: 0,
    anchored: 0,
    projected: 0,
    problem,
  });
  try {
    return inspectLedger(directory, profile, onProgress);
  } catch (error) {
    const ledgerError = toLedgerError(error, directory);
    if (ledgerError.kind === "damaged" || ledgerError.kind === "key")
      return createFailure({ kind: "damaged", says: ledgerError.message });
    if (
      ledgerError.kind === "missing" &&
      existsSync(join(directory, LEDGER_FILE_NAMES.anchor)) &&
      readAnchor(directory, readKey(directory)).seq > 0
    )
      return createFailure({
        kind: "removed",
        seq: 1,
        says: "Every event was removed: the database is missing or empty.",
      });
    throw ledgerError;
  }
}
