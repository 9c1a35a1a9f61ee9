import { LIMITS } from "../common/limits.ts";
import type { FingerprintKind, LedgerKey } from "../storage/ledger-key.ts";
import { computeWordFingerprints, extractCommandFingerprints } from "./commands.ts";
import { type Contact, findContactLines, findContactRecords, listAddresses } from "./contacts.ts";
import { createFingerprintSet, type Evidence } from "./evidence.ts";
import { computeFactFingerprints } from "./facts.ts";
import { listTitleWords } from "./instructions/values.ts";
import { findLinks, getHost, getRegistrableDomain, type LinkMatch, normalizeLink } from "./links.ts";
import { findAuthors, isAddressee, isParticipant, normalizeRecipient } from "./recipients.ts";
import { splitRecords, type TextRecord } from "./records.ts";
import { findHomePaths, findIdentifierSpans, findRelativeLinks } from "./references.ts";
import { findCredentials, findSecrets, type Secret } from "./secrets.ts";
import { maskSpans } from "./sensitive-match.ts";
import {
  appendSecretFingerprints,
  computeAllShingles,
  computePassageFingerprints,
  normalizeText,
  PASSAGE_WINDOW_CHARS,
} from "./shingles.ts";
import type { TitledRecord } from "./structured-output.ts";
import { getTrigrams, tokenizeWords } from "./words.ts";

const MAX_TITLE_WORDS = 40;
const MAX_SHARED_CHARS = 20_000;
const MAX_ISOLATED_LINKS = 3;

/** What is known about a text from its source. */
export interface ExtractionOptions {
  readonly privacy?: "private" | "credentials";
  /** It is a public local file, such as one in `/etc`, in which only the secrets are private. */
  readonly mayHoldSecrets?: boolean;
  /** It is about the owner, as memory is, so every pair of words in it is a private fact. */
  readonly isPersonal?: boolean;
  /** A reply may repeat it, so it is fingerprinted at every offset, where an earlier read of it may match. */
  readonly isShared?: boolean;
  /** A non-owner wrote it, so a reply may repeat its facts. */
  readonly isPublicMessage?: boolean;
  /** Third parties authored its links, so opening one transmits no new information. */
  readonly hasFollowableLinks?: boolean;
  /** It may list paths, which the agent can name so that they read as links without a scheme. */
  readonly mayListPaths?: boolean;
  /** It contains third-party messages, with their authors. */
  readonly isCorrespondence?: boolean;
  /** The authors of the whole text: addresses in `authors`, and site URLs in `sites`. */
  readonly authors?: readonly string[];
  readonly sites?: readonly string[];
  /** The URL of the page that it is. */
  readonly pageUrl?: string;
  /** The part of it that the owner wrote, whose addresses are their contacts. */
  readonly contacts?: string;
  /** The lines of it that were written under taint, any words of which may be a command. */
  readonly labelledText?: string;
  /** It comes from the owner's address book. */
  readonly isAddressBook?: boolean;
  /** The kind of record that it lists, or that the call has just created. */
  readonly recordKind?: string;
  readonly isCreated?: boolean;
  /** The model can have composed it, so it gives no record a title and proves no creation. */
  readonly mayForgeRecords?: boolean;
}

export interface ExtractedEvidence extends Evidence {
  /** The text exceeded a limit, so the fingerprints are incomplete. */
  readonly partial: boolean;
  /** It has a certain secret, or a numeric code. */
  readonly hasCriticalSecret: boolean;
  /** The ids and titles of its records, in plaintext. They are never stored. */
  readonly titledRecords: readonly TitledRecord[];
}

/** The fingerprint that each record of private text contains. */
export function computePrivateRecordMark(key: LedgerKey): number {
  return key.computeFingerprint("record", "");
}

/** The fingerprint that the evidence of a text with at most `MAX_ISOLATED_LINKS` links contains. */
export function computeFewLinksMark(key: LedgerKey): number {
  return key.computeFingerprint("mention", "");
}

function computeRecipientFingerprints(key: LedgerKey, kind: FingerprintKind, values: readonly string[]): number[] {
  return values.map((value) => key.computeFingerprint(kind, normalizeRecipient(value)));
}

/** The host of `normalizedLink`, and the link without its query. Evidence has both as words, which make no URL followable. */
export function splitLink(normalizedLink: string): { host: string; page: string } {
  const queryOffset = normalizedLink.search(/[?#]/);
  const page = queryOffset < 0 ? normalizedLink : normalizedLink.slice(0, queryOffset).replace(/\/$/, "");
  const pathOffset = page.indexOf("/");
  return {
    host: page.slice(page.startsWith("www.") ? "www.".length : 0, pathOffset < 0 ? undefined : pathOffset),
    page,
  };
}

function computeLinkFingerprints(key: LedgerKey, links: readonly LinkMatch[], options: ExtractionOptions): number[] {
  const readings = links.flatMap(({ text, shortText }) => (shortText ? [text, shortText] : [text]));
  const parts = new Set<string>();
  const fingerprints = Array.from(new Set(readings.map((link) => link.replaceAll("&amp;", "&"))), (link) => {
    const isFollowable = options.hasFollowableLinks && (!options.mayListPaths || link.includes("://"));
    const normalizedLink = normalizeLink(link);
    const { host, page } = splitLink(normalizedLink);
    parts.add(host);
    if (page !== normalizedLink) parts.add(page);
    return key.computeFingerprint(isFollowable ? "link" : "mention", normalizedLink);
  });
  if (parts.size > 0) fingerprints.push(...computeWordFingerprints(key, parts));
  return fingerprints;
}

/** The fingerprints by which the evidence of a source can contain the addresses, links and commands of `text`. */
export function extractValueFingerprints(key: LedgerKey, text: string): number[] {
  const matches = findLinks(text);
  const links = matches.filter(({ kind }) => kind === "link");
  return [
    ...computeRecipientFingerprints(key, "recipient", listAddresses(text, matches)),
    ...computeLinkFingerprints(key, links, { hasFollowableLinks: true }),
    ...findHomePaths(text).map((path) => key.computeFingerprint("path", path)),
    ...extractCommandFingerprints(key, "", text),
  ];
}

/** Fingerprints the authors of `record`, a message whose links and addresses are `matches`. */
function computeAuthorFingerprints(key: LedgerKey, record: string, matches: readonly LinkMatch[]): number[] {
  const senders = matches
    .filter(({ kind, start }) => kind === "address" && !isAddressee(record, start))
    .map((address) => address.text);
  const participants = matches
    .filter((match) => match.kind === "address" && isParticipant(record, match))
    .map((address) => address.text);
  const authors = findAuthors(record);
  return [
    ...computeRecipientFingerprints(key, "participant", [...participants, ...authors]),
    ...computeRecipientFingerprints(key, "author", [...senders, ...authors]),
    ...computeRecipientFingerprints(key, "recipient", authors),
  ];
}

function computeIdFingerprint(key: LedgerKey, id: string, { isCreated, recordKind }: ExtractionOptions): number {
  return key.computeFingerprint(isCreated ? "created" : "record", `${recordKind} ${id}`);
}

interface RecordEvidence {
  readonly fingerprintSet: Float64Array;
  readonly secretSizeMask?: number;
  readonly secrets?: readonly Secret[];
}

/** Fingerprints one email or record, whose links and addresses are `matches`. */
function extractRecordEvidence(
  key: LedgerKey,
  { text, id }: TextRecord,
  matches: readonly LinkMatch[],
  options: ExtractionOptions,
): RecordEvidence {
  const links = matches.filter(({ kind }) => kind === "link");
  const fingerprints = computeRecipientFingerprints(key, "recipient", listAddresses(text, [...matches])).concat(
    computeLinkFingerprints(key, links, options),
    options.isCorrespondence ? computeAuthorFingerprints(key, text, matches) : [],
    id === undefined || options.recordKind === undefined || options.isCreated
      ? []
      : [computeIdFingerprint(key, id, options)],
  );
  if (options.isPublicMessage)
    return { fingerprintSet: createFingerprintSet(fingerprints, computeFactFingerprints(key, text, "all", "public")) };
  if (!options.privacy && !options.mayHoldSecrets) return { fingerprintSet: createFingerprintSet(fingerprints) };

  const secrets = options.privacy === "credentials" ? findCredentials(text) : findSecrets(text);
  const secretSizeMask = appendSecretFingerprints(key, secrets, fingerprints);
  if (!options.privacy) return { fingerprintSet: createFingerprintSet(fingerprints), secretSizeMask, secrets };

  fingerprints.push(computePrivateRecordMark(key));
  const prose = maskSpans(text, links);
  const facts = computeFactFingerprints(key, prose, options.isPersonal ? "all" : "anchored", "private");
  const passageText = options.privacy === "credentials" ? prose : maskSpans(prose, findIdentifierSpans(prose));
  const fingerprintSet = createFingerprintSet(
    fingerprints,
    computePassageFingerprints(key, passageText),
    facts,
    options.isShared
      ? computeAllShingles(key, normalizeText(passageText.slice(0, MAX_SHARED_CHARS)), PASSAGE_WINDOW_CHARS)
      : [],
  );
  return { fingerprintSet, secretSizeMask, secrets };
}

/** Fingerprints what applies to the whole `text`: its authors, its sites, and the paths and pages that it refers to. */
function computeSourceFingerprints(
  key: LedgerKey,
  text: string,
  textLinks: readonly LinkMatch[],
  options: ExtractionOptions,
): number[] {
  const { authors = [], sites = [], pageUrl, contacts = "" } = options;
  const isUntrusted = options.isCorrespondence || sites.length > 0;
  const relativeLinks = pageUrl && options.hasFollowableLinks ? findRelativeLinks(text, pageUrl) : [];
  return [
    ...computeRecipientFingerprints(key, "author", authors),
    ...sites.flatMap((site) => [
      key.computeFingerprint("site", getRegistrableDomain(site)),
      key.computeFingerprint("site", getHost(site)),
    ]),
    ...(pageUrl ? [key.computeFingerprint("visited", normalizeLink(pageUrl))] : []),
    ...relativeLinks.map((link) => key.computeFingerprint("link", normalizeLink(link))),
    ...(isUntrusted ? findHomePaths(text) : []).map((path) => key.computeFingerprint("path", path)),
    ...(options.privacy === "credentials" ? [] : extractCommandFingerprints(key, text, options.labelledText)),
    ...(contacts === text ? textLinks : findLinks(contacts))
      .filter(({ kind }) => kind === "link")
      .map((link) => key.computeFingerprint("contact", getHost(link.text))),
  ];
}

/** The entries of `Evidence.aliases` for the contacts in a text. */
function computeContactAliases(key: LedgerKey, records: readonly TextRecord[], options: ExtractionOptions): number[][] {
  const listUnnamedContacts = (text: string): Contact[] =>
    listAddresses(text).map((address) => ({ address, names: [] }));
  const contacts = options.isAddressBook
    ? records.flatMap(({ text }) => [...findContactRecords(text), ...listUnnamedContacts(text)])
    : findContactLines(options.contacts ?? "");
  return contacts
    .slice(0, LIMITS.values)
    .map(({ address, names }) => [
      key.computeFingerprint("contact", normalizeRecipient(address)),
      ...names.map((name) => key.computeFingerprint("name", name)),
    ]);
}

/** For each of `records`, the fingerprint of its id, then those of the values that `listValues` finds in its title. */
function computeTitleFingerprints(
  key: LedgerKey,
  records: readonly TitledRecord[],
  options: ExtractionOptions,
  kind: FingerprintKind,
  listValues: (title: string) => string[],
): number[][] {
  return records.map(({ id, title }) => [
    computeIdFingerprint(key, id, options),
    ...listValues(options.isCreated ? "" : title.replace(/\.[a-z\d]{2,4}$/i, ""))
      .slice(0, MAX_TITLE_WORDS)
      .map((value) => key.computeFingerprint(kind, value)),
  ]);
}

function extractTitles(
  key: LedgerKey,
  records: readonly TitledRecord[],
  options: ExtractionOptions,
): { titledRecords: TitledRecord[]; titles: number[][]; titleWords: number[][] } {
  const maxRecordCount = options.isCreated ? 1 : LIMITS.records;
  const titledRecords =
    options.recordKind === undefined || options.mayForgeRecords ? [] : records.slice(0, maxRecordCount);
  const listTrigrams = (title: string): string[] => getTrigrams(tokenizeWords(title));
  return {
    titledRecords,
    titles: options.isCreated ? [] : computeTitleFingerprints(key, titledRecords, options, "phrase", listTrigrams),
    titleWords: computeTitleFingerprints(key, titledRecords, options, "word", (title) => listTitleWords(title, true)),
  };
}

/** Fingerprints the comments in `text` if it is YAML. The parser discards them, but in an email they are content. */
function extractYamlCommentEvidence(
  key: LedgerKey,
  text: string,
  privacy: ExtractionOptions["privacy"],
): Evidence | undefined {
  const comments = /^\s*[[{]/.test(text) ? null : text.match(/(?:^|\s)#.*/g);
  return comments ? extractEvidence(key, `\n${comments.join("\n")}`, { privacy }) : undefined;
}

const EMPTY_EVIDENCE: ExtractedEvidence = {
  fingerprintSets: [],
  titles: [],
  secretSizeMask: 0,
  partial: false,
  hasCriticalSecret: false,
  titledRecords: [],
};

/** Fingerprints `text`, which a session has read. */
export function extractEvidence(key: LedgerKey, text: string, options: ExtractionOptions): ExtractedEvidence {
  const { sites = [], authors = [], pageUrl, labelledText } = options;
  const isEmpty = text === "" && sites.length + authors.length === 0 && !pageUrl && !labelledText;
  return isEmpty ? EMPTY_EVIDENCE : extractTextEvidence(key, text, options);
}

function extractTextEvidence(key: LedgerKey, fullText: string, options: ExtractionOptions): ExtractedEvidence {
  const text = fullText.slice(0, LIMITS.textChars);
  const isToolOutput = Boolean(options.isCorrespondence || options.recordKind || options.isAddressBook);
  const split = options.privacy === "credentials" ? undefined : splitRecords(text, isToolOutput);
  const textRecords = split?.records ?? [{ text }];
  const textLinks: LinkMatch[] = [];
  const records = textRecords.map((record) => {
    const matches = textLinks.length > LIMITS.values ? [] : findLinks(record.text);
    textLinks.push(...matches);
    return extractRecordEvidence(key, record, matches, options);
  });
  const linkCount = textLinks.filter(({ kind }) => kind === "link").length;
  const { titledRecords, titles, titleWords } = extractTitles(key, split?.titledRecords ?? [], options);
  const contacts = computeContactAliases(key, textRecords, options);
  const comments =
    split?.isParsed && options.privacy ? extractYamlCommentEvidence(key, text, options.privacy) : undefined;
  return {
    fingerprintSets: [
      ...records.map(({ fingerprintSet }) => fingerprintSet),
      ...(comments?.fingerprintSets ?? []),
      createFingerprintSet(
        computeSourceFingerprints(key, text, textLinks, options),
        linkCount > 0 && linkCount <= MAX_ISOLATED_LINKS ? [computeFewLinksMark(key)] : [],
        titleWords.flat(),
        contacts.map(([address]) => address as number),
      ),
    ].filter((set) => set.length > 0),
    titles,
    aliases: [...titleWords, ...contacts].filter(({ length }) => length > 1),
    secretSizeMask: records.reduce(
      (mask, { secretSizeMask = 0 }) => mask | secretSizeMask,
      comments?.secretSizeMask ?? 0,
    ),
    partial: text.length < fullText.length || records.some(({ secrets = [] }) => secrets.length > LIMITS.secrets),
    hasCriticalSecret: records.some(({ secrets = [] }) =>
      secrets.some(({ value, isCertain }) => isCertain || /^[\d -]+$/.test(value)),
    ),
    titledRecords,
  };
}
