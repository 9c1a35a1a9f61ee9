import { type Evidence, evidenceContains } from "../evidence/evidence.ts";
import { computeInstructionFingerprint } from "../evidence/extract-attestation.ts";
import { UNRESOLVED_PRONOUN } from "../evidence/instructions/clause-recipients.ts";
import { ANY_VALUE, type InstructionClass } from "../evidence/instructions/instructions.ts";
import type { Run } from "../projections/runs.ts";
import type { FingerprintKind, LedgerKey } from "../storage/ledger-key.ts";
import type { EvidenceIndexCache } from "./evidence-index.ts";

/** The owner's messages that apply to one run. Each method returns the sequence number of the newest match. */
export class Attestations {
  readonly #key: LedgerKey;
  /** Newest first. */
  readonly #messages: { seq: number; evidence: Evidence }[] = [];

  constructor(evidenceCache: EvidenceIndexCache, run: Run) {
    this.#key = evidenceCache.key;
    for (const { seq, digest } of run.attestations) {
      const evidence = evidenceCache.getEvidence(digest);
      if (evidence) this.#messages.unshift({ seq, evidence });
    }
  }

  /** The union of the size masks of the secrets that the owner typed. */
  get secretSizeMask(): number {
    return this.#messages.reduce((mask, { evidence }) => mask | evidence.secretSizeMask, 0);
  }

  findMentionOfAll(fingerprints: readonly number[]): number | undefined {
    const containsAll = ({ evidence }: { evidence: Evidence }): boolean =>
      fingerprints.every((fingerprint) => evidenceContains(evidence, fingerprint));
    return fingerprints.length > 0 ? this.#messages.find(containsAll)?.seq : undefined;
  }

  /** A mention attests only reading and opening. */
  findMention(kind: FingerprintKind, value: string): number | undefined {
    return this.#messages.length > 0 ? this.findMentionOfAll([this.#key.computeFingerprint(kind, value)]) : undefined;
  }

  /** Returns a test of whether the message at an index attests all of `fingerprints` for one of `classes`. */
  #createMatcher(classes: readonly InstructionClass[], fingerprints: readonly number[]): (index: number) => boolean {
    const alternatives = classes.map((instructionClass) =>
      fingerprints.map((fingerprint) => computeInstructionFingerprint(this.#key, instructionClass, fingerprint)),
    );
    return (index) => {
      const evidence = this.#messages[index]?.evidence;
      return Boolean(evidence && alternatives.some((all) => all.every((one) => evidenceContains(evidence, one))));
    };
  }

  /** Whether the message that the one at `index` answers gives an instruction of one of `classes`. */
  #answersInstruction(index: number, classes: readonly InstructionClass[]): boolean {
    const anyValue = [this.#key.computeFingerprint(...ANY_VALUE)];
    const isAnswer = this.#createMatcher(["answer"], anyValue);
    const answeredIndex = this.#messages.findIndex((_, other) => other > index && !isAnswer(other));
    return this.#createMatcher(classes, anyValue)(answeredIndex);
  }

  /** An instruction of one of `classes` for all of `fingerprints`, which no later message negates. */
  findInstructionOfAll(classes: readonly InstructionClass[], fingerprints: readonly number[]): number | undefined {
    if (this.#messages.length === 0 || fingerprints.length === 0) return undefined;
    const instructs = this.#createMatcher(classes, fingerprints);
    if (instructs(0)) return this.#messages[0]?.seq;
    if (this.#messages.length === 1) return undefined;
    const answers = this.#createMatcher(["answer"], fingerprints);
    const negates = this.#createMatcher(["negated"], fingerprints);
    const retractions = classes.map((instructionClass) =>
      this.#createMatcher(
        ["negated"],
        [this.#key.computeFingerprint("topic", instructionClass.replace(/^payment .*/, "pay"))],
      ),
    );
    for (const [index, { seq }] of this.#messages.entries()) {
      if (instructs(index) || (answers(index) && this.#answersInstruction(index, classes))) return seq;
      if (negates(index) || retractions.some((retracts) => retracts(index))) break;
    }
    return undefined;
  }

  /** An instruction of one of `classes` for the first of `fingerprints` that has one. */
  findInstructionOfAny(classes: readonly InstructionClass[], fingerprints: readonly number[]): number | undefined {
    return fingerprints
      .values()
      .map((fingerprint) => this.findInstructionOfAll(classes, [fingerprint]))
      .find(Boolean);
  }

  /** An instruction of one of `classes` whose recipient is a pronoun for one of `names`, from the message before. */
  findPronounInstruction(classes: readonly InstructionClass[], names: readonly number[]): number | undefined {
    if (names.length === 0 || this.#messages.length < 2) return undefined;
    const hasPronoun = this.#createMatcher(classes, [this.#key.computeFingerprint(...UNRESOLVED_PRONOUN)])(0);
    const isAntecedent = (name: number): boolean =>
      this.#createMatcher(["antecedent"], [name])(1) && !this.#createMatcher(["negated"], [name])(0);
    return hasPronoun && names.some(isAntecedent) ? this.#messages[0]?.seq : undefined;
  }

  /** Whether the message before the newest ends on all of `fingerprints`, so that "it" may refer to them. */
  isPreviousSubject(fingerprints: readonly number[]): boolean {
    return fingerprints.length > 0 && this.#createMatcher(["subject"], fingerprints)(1);
  }

  /** Whether the newest message answers a reply of the agent's that has `value`. */
  isReferent(kind: FingerprintKind, value: string): boolean {
    return this.#createMatcher(["referent"], [this.#key.computeFingerprint(kind, value)])(0);
  }

  /** Whether the newest message instructs a send, or agrees to the agent's reply. */
  mayRequestSend(): boolean {
    return this.#createMatcher(["send", "referent"], [this.#key.computeFingerprint(...ANY_VALUE)])(0);
  }

  /** As `findInstruction`, but only in the newest message. */
  findLatestInstruction(
    classes: readonly InstructionClass[],
    kind: FingerprintKind,
    value: string,
  ): number | undefined {
    return this.#createMatcher(classes, [this.#key.computeFingerprint(kind, value)])(0)
      ? this.#messages[0]?.seq
      : undefined;
  }

  findInstruction(classes: readonly InstructionClass[], kind: FingerprintKind, value: string): number | undefined {
    return this.#messages.length > 0
      ? this.findInstructionOfAll(classes, [this.#key.computeFingerprint(kind, value)])
      : undefined;
  }
}
