import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findReadablePath } from "../../src/evidence/page-names.ts";
import { createFetchCall, createOwnerMessage, createReadCall, createTaintSteps } from "../support/harness.ts";
import { recordScenario, withSnapshot } from "../support/ledgers.ts";

const SLUG = "how-to-make-the-best-lasagna-in-under-45-minutes-with-only-one-pan-and-no-oven";
const PERCENT_ENCODED_TITLE = encodeURIComponent("Слово_о_полку");

const tokenArbitrary = fc
  .tuple(fc.noBias(fc.uint8Array({ minLength: 16, maxLength: 80 })), fc.constantFrom("hex", "base64url", "percent"))
  .map(([bytes, encoding]) =>
    encoding === "percent" ? bytes.toHex().replace(/../g, "%$&") : Buffer.from(bytes).toString(encoding),
  );

test("a token beside a title is not kept", async () => {
  await fc.assert(
    fc.property(tokenArbitrary, fc.constantFrom(`${SLUG}-`, `${PERCENT_ENCODED_TITLE}_`), (token, prefix) => {
      expect(findReadablePath(`https://a.example/${prefix}${token}`) ?? "").not.toContain(token.slice(0, 16));
    }),
  );
});

test.for([
  ["a secret that the session read", `- The passphrase is "${SLUG}"\nPASSWORD=${SLUG}`, true],
  ["text that the agent chose for an unlisted site", "", false],
])("a path that is %s is not stored", ([, fileText, isTyped]) => {
  const url = `https://a.example/${SLUG}`;
  const { ledgerDirectory } = recordScenario(
    [
      createTaintSteps(),
      createReadCall(".env", fileText),
      isTyped ? createOwnerMessage(`Open ${url}`) : [],
      createFetchCall(url),
    ],
    { files: { ".env": fileText } },
  );
  const events = withSnapshot(ledgerDirectory, ({ ledger }) => JSON.stringify([...ledger.readEvents()]));
  expect(events).toContain("a.example");
  expect(events).not.toContain("one-pan");
});
