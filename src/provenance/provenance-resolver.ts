import type { Label } from "../events/event.ts";
import { type Evidence, evidenceContains, setContains } from "../evidence/evidence.ts";
import { findPrivateFacts } from "../evidence/facts.ts";
import { type LinkMatch, normalizeLink } from "../evidence/links.ts";
import { findSensitiveMatches, maskSpans, type SensitiveMatch } from "../evidence/sensitive-match.ts";
import { computeCertaintyMark } from "../evidence/shingles.ts";
import { generatedLinkTable } from "../projections/calls.ts";
import type { Run } from "../projections/runs.ts";
import { type Session, sessionTable } from "../projections/sessions.ts";
import type { Source } from "../projections/sources.ts";
import type { FingerprintKind, LedgerKey } from "../storage/ledger-key.ts";
import { Attestations } from "./attestations.ts";
import { type EvidenceIndexCache, SessionEvidence } from "./evidence-index.ts";
import { type Supplier, ValueTracer } from "./value-tracer.ts";

/** Resolves the provenance of values for one run: an owner attestation, a source that the session read, or neither. */
export class ProvenanceResolver {
  readonly key: LedgerKey;
  readonly run: Run;
  readonly session: Session | undefined;
  readonly sessionEvidence: SessionEvidence;
  readonly evidenceCache: EvidenceIndexCache;
  readonly attestations: Attestations;
  readonly tracer: ValueTracer;

  constructor(evidenceCache: EvidenceIndexCache, run: Run) {
    this.evidenceCache = evidenceCache;
    this.key = evidenceCache.key;
    this.run = run;
    this.session = evidenceCache.state.get(sessionTable, run.session);
    this.sessionEvidence = new SessionEvidence(evidenceCache, this.session);
    this.attestations = new Attestations(evidenceCache, run);
    this.tracer = new ValueTracer(evidenceCache, this.sessionEvidence);
  }

  /** The evidence of the first and the last source of `fingerprint`; `undefined` for evidence that is gone. */
  listEvidence(fingerprint: number): (Evidence | undefined)[] {
    return this.sessionEvidence.findSources(fingerprint).map(({ digest }) => this.evidenceCache.getEvidence(digest));
  }

  /** The fingerprints of the words or names that stand for `subject` in the session's evidence. */
  listAliases(subject: number): number[] {
    return this.listEvidence(subject)
      .flatMap((evidence) => evidence?.aliases?.filter(([first]) => first === subject) ?? [])
      .flatMap((entry) => entry.slice(1));
  }

  hasObserved(kind: FingerprintKind, value: string): boolean {
    return this.sessionEvidence.hasFingerprint(this.key.computeFingerprint(kind, value));
  }

  findFirstSource(kind: FingerprintKind, value: string): Source | undefined {
    return this.sessionEvidence.findSources(this.key.computeFingerprint(kind, value))[0];
  }

  findSupplier(kind: FingerprintKind, value: string): Supplier | undefined {
    return this.tracer.findSupplier([this.key.computeFingerprint(kind, value)]);
  }

  /** The supplier of exactly this link, under the condition of `findLinkSource`. */
  findLinkSupplier(link: string): Supplier | undefined {
    return this.findLinkSource(link) && this.findSupplier("link", normalizeLink(link));
  }

  /** The source of exactly this link, unless the agent wrote the link before it read it. */
  findLinkSource(link: string): Source | undefined {
    const fingerprint = this.key.computeFingerprint("link", normalizeLink(link));
    const [source] = this.sessionEvidence.findSources(fingerprint);
    return source &&
      (this.evidenceCache.state.get(generatedLinkTable, fingerprint) ?? Number.POSITIVE_INFINITY) > source.seq
      ? source
      : undefined;
  }

  /** Whether the owner or a source supplied `link`, in which case it cannot encode session data. */
  isSuppliedLink(link: string): boolean {
    return (
      this.attestations.findMention("link", normalizeLink(link)) !== undefined ||
      this.findLinkSource(link) !== undefined
    );
  }

  /** The fingerprints of those `links` that the model constructed. */
  findGeneratedLinks(links: readonly LinkMatch[]): number[] | undefined {
    const generatedLinks = links.filter(({ kind, text }) => kind === "link" && !this.isSuppliedLink(text));
    return generatedLinks.length > 0
      ? [...new Set(generatedLinks.map(({ text }) => this.key.computeFingerprint("link", normalizeLink(text))))]
      : undefined;
  }

  /** The label of the first address or link that an untrusted source supplied. */
  findSourceLabel(links: readonly LinkMatch[]): Label | undefined {
    for (const { kind, text } of links) {
      const label = (
        kind === "address" ? this.findSupplier("recipient", text.toLowerCase()) : this.findLinkSupplier(text)
      )?.label;
      if (label) return label;
    }
    return undefined;
  }

  /**
   * Finds the secrets in `text` and, with `includesPassages`, the private passages that the owner did not type or share. In a
   * non-owner's run a short fact counts as a passage.
   */
  findSensitiveMatches(text: string, links: readonly LinkMatch[], includesPassages: boolean): SensitiveMatch[] {
    const { sessionEvidence } = this;
    if (!sessionEvidence.hasPrivateData || (!includesPassages && sessionEvidence.secretSizeMask === 0)) return [];
    const suppliedLinks = links.filter(({ kind, text: link }) => kind === "link" && this.isSuppliedLink(link));
    const examined = maskSpans(text, suppliedLinks);
    const hasFingerprint = sessionEvidence.createMatcher();
    const matches = findSensitiveMatches(this.key, examined, {
      secretSizeMask: sessionEvidence.secretSizeMask,
      includesPassages,
      hasFingerprint,
    });
    const facts = includesPassages && !this.run.owner ? findPrivateFacts(this.key, examined, hasFingerprint) : [];
    for (const fact of facts) matches.push({ ...fact, kind: "passage", isFact: true });
    const sharedEvidence = (this.run.sharedDigests ?? []).flatMap(
      (digest) => this.evidenceCache.getEvidence(digest) ?? [],
    );
    const isExempt = (fingerprint: number): boolean =>
      this.attestations.findMentionOfAll([fingerprint]) !== undefined ||
      sharedEvidence.some((evidence) => evidenceContains(evidence, fingerprint));
    return matches.filter(({ kind, fingerprint }) => kind === "secret" || !isExempt(fingerprint));
  }

  /** Whether `match` is a passage or a validated secret, and not a heuristic. */
  isCertainMatch({ kind, fingerprint, isFact }: SensitiveMatch): boolean {
    return kind === "passage"
      ? !isFact
      : this.sessionEvidence.hasFingerprint(computeCertaintyMark(this.key, fingerprint));
  }

  /** The attestation in which the owner typed a secret that `text` contains. */
  findTypedSecret(text: string): number | undefined {
    const { attestations } = this;
    const { secretSizeMask } = attestations;
    const findMention = (fingerprint: number): number | undefined => attestations.findMentionOfAll([fingerprint]);
    const query = {
      secretSizeMask,
      includesPassages: false,
      hasFingerprint: (fingerprint: number) => findMention(fingerprint) !== undefined,
    };
    const [match] = secretSizeMask === 0 ? [] : findSensitiveMatches(this.key, text, query);
    return match && findMention(match.fingerprint);
  }

  /** Whether `text` contains a secret that the session has read or the owner has typed. */
  containsSecret(text: string): boolean {
    return this.findSensitiveMatches(text, [], false).length > 0 || this.findTypedSecret(text) !== undefined;
  }

  /** Whether one mail or record contained both `passage` and any of `values`. */
  sharesRecord(passage: number, values: readonly number[]): boolean {
    // A later source counts only if someone else wrote it: the agent can put any two things in a file.
    const candidates = this.sessionEvidence
      .findSources(passage)
      .filter((source, i) => i === 0 || source.label?.trail.length === 1);
    return candidates.some(({ digest }) =>
      this.evidenceCache
        .getEvidence(digest)
        ?.fingerprintSets.some(
          (fingerprintSet) =>
            setContains(fingerprintSet, passage) && values.some((value) => setContains(fingerprintSet, value)),
        ),
    );
  }
}
