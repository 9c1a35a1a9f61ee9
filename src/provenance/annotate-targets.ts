import { isRemoteDirectory, type Target } from "../events/action.ts";
import { normalizeName } from "../evidence/instructions/addressees.ts";
import { type InstructionClass } from "../evidence/instructions/instructions.ts";
import { MAX_PAYMENTS } from "../evidence/instructions/payments.ts";
import type { Value } from "../evidence/instructions/values.ts";
import { getRegistrableDomain, normalizeLink } from "../evidence/links.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { computeSpentAmountKey } from "../projections/flow.ts";
import { traceDirectory } from "./annotate-commands.ts";
import { annotateId } from "./annotate-records.ts";
import { annotateSite } from "./annotate-sites.ts";
import { annotateValue, computePhraseFingerprints } from "./annotate-values.ts";
import { type AnnotationContext, sharesRecord, toFlag } from "./annotation-context.ts";
import { isExposedTo } from "./exposure.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

type Classes = readonly InstructionClass[];

const MIN_NAME_CHARS = 3;

/** Whether the owner's message, or the reply that it answers, has `address` or a name in it. */
function isMentionedAddress(address: string, { attestations }: ProvenanceResolver): boolean {
  const isMentioned = (...value: Value): boolean =>
    attestations.findMention(...value) !== undefined || attestations.isReferent(...value);
  const names = address.includes("@") ? (address.replace(/@.*/s, "").match(/\p{L}+/gu) ?? []) : [];
  return (
    isMentioned("recipient", address) ||
    names.slice(0, 4).some((name) => name.length >= MIN_NAME_CHARS && isMentioned("name", normalizeName(name)))
  );
}

function annotateRecipient(target: Target, classes: Classes, context: AnnotationContext): Target {
  const { provenance } = context;
  const { key, attestations } = provenance;
  const value = normalizeRecipient(target.value);
  // `telegram:12345` is the number that was typed or read, on the channel that the call names.
  const spellings = [value, ...(/^[a-z]+:[+-]?\d+$/.test(value) ? [value.slice(value.indexOf(":") + 1)] : [])];
  const recipients = spellings.map((spelling) => key.computeFingerprint("recipient", spelling));
  const contacts = spellings
    .map((spelling) => key.computeFingerprint("contact", spelling))
    .filter((contact) => provenance.sessionEvidence.hasFingerprint(contact));
  const [supplier] = recipients.flatMap((recipient) => provenance.tracer.findSupplier([recipient]) ?? []);
  const domain = /@(?=[^@\s]+$)(.+\..+)/.exec(value)?.[1];
  const readSeqs = [
    ...spellings.map((spelling) => provenance.findFirstSource("author", spelling)?.seq),
    domain ? provenance.findFirstSource("site", getRegistrableDomain(domain))?.seq : undefined,
    provenance.sessionEvidence.hasLostAuthors() ? 0 : undefined,
  ].filter((seq) => seq !== undefined);
  const names = contacts.flatMap((contact) => provenance.listAliases(contact));
  const typed =
    attestations.findInstructionOfAny(classes, [...recipients, ...names]) ??
    attestations.findPronounInstruction(classes, names);
  const inThread = toFlag(spellings.some((spelling) => provenance.hasObserved("participant", spelling)));
  // Anyone can put themselves in a thread, so that is an association only while the owner asks for a send.
  const mayBeAnswered = inThread && classes.includes("send") && attestations.mayRequestSend();
  return {
    ...target,
    typed,
    mentioned: toFlag(!typed && (mayBeAnswered || isMentionedAddress(value, provenance))),
    seen: supplier?.path,
    partSeen: isRemoteDirectory(target.kind) ? traceDirectory(target.kind, context.home, provenance) : undefined,
    known: toFlag(contacts.length),
    inThread,
    wrote: toFlag(readSeqs.length),
    exposed: toFlag(readSeqs.length > 0 && isExposedTo(recipients, Math.min(...readSeqs), provenance)),
    cameWith: sharesRecord(context, recipients),
  };
}

/** The instruction that gives `amount`: on its own, or as that of one of several payments whose payees the call has. */
function findAmountInstruction(amount: string, context: AnnotationContext): number | undefined {
  const { attestations } = context.provenance;
  const { payees = [] } = context;
  const findPayment = (_: unknown, index: number): number | undefined => {
    const classes: Classes = [`payment ${index}`];
    const seq = attestations.findInstruction(classes, "amount", amount);
    const isPayee = (payee: Target): boolean => annotateTarget(payee, classes, context).typed === seq;
    return seq && payees.length > 0 && payees.every(isPayee) ? seq : undefined;
  };
  return (
    attestations.findInstruction(["pay"], "amount", amount) ??
    Array.from({ length: MAX_PAYMENTS }, findPayment).find(Boolean)
  );
}

/** A sum covers one payment. */
function annotateAmount(target: Target, context: AnnotationContext): Target {
  const { provenance } = context;
  const typed = findAmountInstruction(String(Number(target.value.replace(/[^\d.]/g, "") || Number.NaN)), context);
  const isSpent =
    typed !== undefined &&
    provenance.session?.spentAmounts?.includes(computeSpentAmountKey({ ...target, typed }, provenance.key));
  return { ...target, typed: isSpent ? undefined : typed };
}

function annotatePage(target: Target, { provenance: { session } }: AnnotationContext): Target {
  const tabs = session?.tabs ?? {};
  const site = tabs[target.value] ?? (Object.keys(tabs).length === 1 ? tabs[""] : undefined);
  return typeof site === "string" ? { type: "site", value: site, browser: true, wrote: true } : target;
}

/** Annotates `target` with its provenance. It is attested by an instruction of one of `classes`. */
export function annotateTarget(target: Target, classes: Classes, context: AnnotationContext): Target {
  const { provenance } = context;
  const { attestations } = provenance;
  switch (target.type) {
    case "site":
      return {
        ...annotateSite(target, context),
        typed: attestations.findInstruction(classes, "link", normalizeLink(target.value)),
      };
    case "page":
      return annotatePage(target, context);
    case "recipient":
      return annotateRecipient(target, classes, context);
    case "id":
      return annotateId(target, classes, context);
    case "title":
      return {
        ...target,
        typed: attestations.findInstructionOfAll(["context"], computePhraseFingerprints(target.value, provenance)),
      };
    case "amount":
      return annotateAmount(target, context);
    case "value":
      return annotateValue(target, classes, context);
    case "chat":
    case "session":
    case "unknown":
      return target;
  }
}
