import { getTargets, type Target } from "../../events/action.ts";
import type { RecordedEvent } from "../../events/event.ts";
import { computeWordFingerprints } from "../../evidence/commands.ts";
import { getHost, isFileName, normalizeLink } from "../../evidence/links.ts";
import { normalizeRecipient } from "../../evidence/recipients.ts";
import { sessionTable } from "../../projections/sessions.ts";
import { sourceWindowTable } from "../../projections/sources.ts";
import { EvidenceIndexCache, SessionEvidence } from "../../provenance/evidence-index.ts";
import { ValueTracer } from "../../provenance/value-tracer.ts";
import { readEventOfType } from "../../storage/ledger.ts";
import { readNewestEvents } from "../ledger-snapshot.ts";
import { MAX_SEARCHED_EVENTS } from "./explain-entity.ts";
import {
  buildChain,
  type Explanation,
  explainDecision,
  isUntrustedSource,
  type ProvenanceChain,
  type QueryContext,
} from "./explanation.ts";

const MAX_LISTED_DECISIONS = 3;
/** Values that were only read are not indexed, so the newest sessions are searched, up to these bounds. */
const MAX_SEARCHED_SESSIONS = 8;
const MAX_SEARCHED_SOURCES = 10_000;

function listValueVariants(value: string): string[] {
  return [...new Set([normalizeRecipient(value), ...(/^[^/]*@/.test(value) ? [] : [normalizeLink(value)])])];
}

/** Finds the target of `decision` that matches `value`. Query strings are not stored, so a URL may match by host. */
function findDecisionTarget(
  { ledger }: QueryContext,
  decision: RecordedEvent<"decision">,
  value: string,
): Target | undefined {
  const targets = readEventOfType(ledger, "call", decision.call)?.detail?.actions.flatMap(getTargets) ?? [];
  const variants = listValueVariants(value);
  return (
    targets.find((target) => listValueVariants(target.value).some((variant) => variants.includes(variant))) ??
    targets.find((target) => target.type === "site" && getHost(target.value) === getHost(value))
  );
}

/** Returns the provenance path of the first read that contained `value`, in one of the newest sessions. */
function findFirstSourcePath(context: QueryContext, value: string): readonly number[] | undefined {
  // Evidence contains links, addresses, handles and numbers, but no plain words or file names.
  if (!/[@.:#\d]/.test(value) || (isFileName(value) && !value.includes("@"))) return undefined;
  const { state, ledger } = context;
  const evidenceCache = new EvidenceIndexCache(state, ledger);
  const fingerprints = [
    ledger.key.computeFingerprint("recipient", normalizeRecipient(value)),
    ...(["link", "mention"] as const).map((kind) => ledger.key.computeFingerprint(kind, normalizeLink(value))),
    ...computeWordFingerprints(ledger.key, [normalizeLink(value)]),
  ];
  const sessionKeys = new Set(readNewestEvents(context, "run", MAX_SEARCHED_EVENTS).map(({ session }) => session));
  let searchedSourceCount = 0;
  for (const name of sessionKeys.values().take(MAX_SEARCHED_SESSIONS)) {
    const session = state.get(sessionTable, name);
    const tracer = new ValueTracer(evidenceCache, new SessionEvidence(evidenceCache, session));
    const [firstPath] = fingerprints
      .flatMap((fingerprint) => tracer.findSupplier([fingerprint]) ?? [])
      .map(({ path }) => path)
      .sort(([a = 0], [b = 0]) => a - b);
    if (firstPath) return firstPath;
    searchedSourceCount += state.get(sourceWindowTable, session?.epoch ?? 0)?.count ?? 0;
    if (searchedSourceCount > MAX_SEARCHED_SOURCES) break;
  }
  return undefined;
}

function findLatestDecisions(context: QueryContext, value: string): RecordedEvent<"decision">[] {
  return listValueVariants(value)
    .map((variant) => context.ledger.key.computeFingerprint("value", variant))
    .flatMap((fingerprint) =>
      readNewestEvents(context, "decision", MAX_LISTED_DECISIONS, `value ${fingerprint}`).toArray(),
    )
    .sort((a, b) => b.seq - a.seq)
    .slice(0, MAX_LISTED_DECISIONS);
}

function formatValueStatus(latestTarget: Target | undefined, chain: ProvenanceChain | undefined): string {
  if (latestTarget?.typed) return "is clean: the owner typed it";
  if (chain) return `came from ${chain.source}`;
  return latestTarget
    ? "was neither typed by the owner nor found in anything that was read"
    : "was used in a call whose details are forgotten";
}

/** Explains an address, number, link or host: its source, and the latest decisions on calls that used it. */
export function explainValue(context: QueryContext, name: string): Explanation | undefined {
  // The index also has the programs that calls ran, which are no targets.
  const decisions = findLatestDecisions(context, name).filter(
    (decision) =>
      findDecisionTarget(context, decision, name) ||
      !readEventOfType(context.ledger, "call", decision.call)?.detail?.actions.some(({ kind }) => kind === "run"),
  );
  const targets = decisions.map((decision) => findDecisionTarget(context, decision, name));
  const attestationSeq = targets[0]?.typed;
  const provenancePath = attestationSeq
    ? [attestationSeq]
    : (targets.find((target) => target?.seen)?.seen ?? findFirstSourcePath(context, name));
  if (!provenancePath && decisions.length === 0) return undefined;
  const chain = provenancePath && buildChain(context, provenancePath);
  const usageNote = decisions.length === 0 ? " No call has used it." : "";
  return {
    kind: "value",
    name,
    tainted: !attestationSeq && isUntrustedSource(context, provenancePath?.[0] ?? 0),
    summary: `${context.formatter.escapeText(name)} ${formatValueStatus(targets[0], chain)}.${usageNote}`,
    chains: chain ? [chain] : [],
    decisions: decisions.map((decision) => explainDecision(context, decision)),
  };
}
