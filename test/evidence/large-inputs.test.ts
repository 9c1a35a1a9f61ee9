import { expect, test, vi } from "vitest";
import { LIMITS } from "../../src/common/limits.ts";
import { evidenceContains } from "../../src/evidence/evidence.ts";
import { computeInstructionFingerprint, extractAttestedValues } from "../../src/evidence/extract-attestation.ts";
import { parseClauses } from "../../src/evidence/instructions/clauses.ts";
import { listInstructions } from "../../src/evidence/instructions/instructions.ts";
import { splitLead } from "../../src/evidence/instructions/lead.ts";
import { tokenizeLead } from "../../src/evidence/instructions/tokens.ts";
import { createSuffixPattern } from "../../src/evidence/patterns.ts";
import { splitRecords } from "../../src/evidence/records.ts";
import { findCredentials, findSecrets } from "../../src/evidence/secrets.ts";
import { LedgerKey } from "../../src/storage/ledger-key.ts";
import { SECRET } from "../support/harness.ts";

// Each input is so large that a reader with quadratic time exceeds this timeout.
vi.setConfig({ testTimeout: 30_000 });

const repeatToLimit = (unit) => unit.repeat(LIMITS.textChars / unit.length);
const listValues = (secrets) => secrets.map(({ value }) => value);

test("a token is found after a megabyte of token prefixes", () => {
  const token = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0NzExIn0.c2lnbmF0dXJlLTQ3MTE";
  expect(listValues(findSecrets(`${repeatToLimit("eyJ-")} ${token}`))).toContain(token);
});

test("a credential is found after a megabyte of equals signs", () => {
  expect(listValues(findCredentials(`${repeatToLimit("=")}a\nDB_PASSWORD=${SECRET}`))).toContain(SECRET);
});

test("a test card that fills a manual is not a certain secret", () => {
  const number = "4111 1111 1111 1111";
  expect(findSecrets(`${repeatToLimit(`${number} \`\`, `).repeat(5)}\`\`\``)).toEqual([
    { value: number, isCertain: false },
  ]);
});

test("a table with a cell of one long word is split into its rows", () => {
  const title = "a".repeat(LIMITS.recordChars - 100);
  expect(splitRecords(`id,title\n1,${title}`, true).titledRecords).toEqual([{ id: "1", title }]);
});

test("a command is attested although another line of its code block has a long run of spaces", () => {
  const key = new LedgerKey(Buffer.alloc(32, 1));
  const parts = splitLead(`Run\n\`\`\`sh\n./deploy.sh\necho${repeatToLimit(" ")}done\n\`\`\``);
  const fingerprint = computeInstructionFingerprint(key, "run", key.computeFingerprint("command", "./deploy.sh"));
  expect(evidenceContains(extractAttestedValues(key, parts, String), fingerprint)).toBe(true);
});

test("each of thousands of addresses in a clause is an implied recipient", () => {
  const addresses = Array.from({ length: 4_000 }, (_, i) => `to ana${i}@corp.example`);
  const instructions = listInstructions(parseClauses(tokenizeLead(`Summarize it ${addresses.join(" ")}`)));
  expect(instructions).toContainEqual(["send", "recipient", "ana3999@corp.example"]);
});

test("thousands of pronouns refer to each of thousands of addresses once", () => {
  const addresses = Array.from({ length: 4_000 }, (_, i) => `ana${i}@corp.example`);
  const lead = `Find ${addresses.join(" ")}. Send it ${"to him ".repeat(10_000)}`;
  const instructions = listInstructions(parseClauses(tokenizeLead(lead)));
  expect(instructions.filter((instruction) => instruction.join() === `send,recipient,${addresses[0]}`)).toHaveLength(1);
});

test("a path is found after a long run of dashes", () => {
  expect(tokenizeLead(`${"-".repeat(200_000)} notes/a.txt`).at(-1).literal.text).toBe("notes/a.txt");
});

test("a suffix pattern captures the longest suffix, and fails on any other text", () => {
  const pattern = createSuffixPattern("a+");
  expect(pattern.exec(`${repeatToLimit("a")}\nbaa`)?.[1]).toBe("aa");
  expect(pattern.test(`${repeatToLimit("a")}b`)).toBe(false);
});
