import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { normalizeRecipient } from "../../src/evidence/recipients.ts";
import { replayLedger } from "../../src/forensics/replay/replay.ts";
import { ConfigError, parseConfig } from "../../src/policy/config.ts";
import { Policy } from "../../src/policy/policy.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { createSendCall, createTaintSteps, expectVerdict } from "../support/harness.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";
import { recordScenario, withSnapshot } from "../support/ledgers.ts";

const WORKSPACE = "/home/o/w";
const HOST_ENVIRONMENT = {
  home: "/home/o",
  stateDir: "/home/o/.openclaw",
  workspace: WORKSPACE,
  guard: [],
  config: [],
  owners: [],
  gatewayPort: 18_789,
};

/** The config is parsed twice, as a scenario's is, which must not change it. */
function compilePolicy(input: object): Policy {
  const config = parseConfig(input);
  expect(parseConfig(config)).toEqual(config);
  return new Policy("", config, HOST_ENVIRONMENT, HOST_DESCRIPTION.profile);
}

/** Expects an error that names `key`, `entry` and its right `spelling`. */
function expectEntryError(config: object, key: string, entry: string, spelling: string): void {
  for (const part of [key, JSON.stringify(entry), spelling]) expect(() => parseConfig(config)).toThrow(part);
}

describe("trustedDestinations", () => {
  test.for([
    ["wiki.corp.example/*", "https://wiki.corp.example/a", "https://a.wiki.corp.example"],
    ["https://wiki.corp.example/**", "https://wiki.corp.example/a", "https://corp.example"],
    [" Wiki.Corp.example. ", "https://wiki.corp.example", "https://wiki.corp.example.evil.example"],
    ["bücher.example", "https://bücher.example", "https://bucher.example"],
    ["*.bücher.example", "https://a.xn--bcher-kva.example", "https://bücher.example"],
    ["пример.рф", "https://пример.рф", "https://пример.example"],
    ["ｗｉｋｉ。ｃｏｒｐ．ｅｘａｍｐｌｅ：８４４３", "https://wiki.corp.example:8443", "https://wiki.corp.example"],
    ["wiki.corp.example:443", "https://wiki.corp.example", "https://wiki.corp.example:8443"],
    ["wiki.corp.example:*", "https://wiki.corp.example:8443", "https://wiki.corp.example.evil.example:1"],
    ["homeassistant:8123", "http://homeassistant:8123", "http://homeassistant"],
    ["http://nas/", "http://nas/a", "http://nas.example"],
    ["http://localhost:3000/", "http://localhost:3000/a", "http://localhost"],
    ["2001:DB8:0::1", "http://[2001:db8::1]/a", "http://[2001:db8::2]"],
    ["192.0.2.17", "http://192.0.2.17", "http://192.0.2.1"],
    ["{wiki,api}.corp.example", "https://api.corp.example", "https://corp.example"],
  ])("%j trusts the site %s and not %s", ([entry, trustedUrl, otherUrl]) => {
    const policy = compilePolicy({ trustedDestinations: [entry] });
    expect([policy.isTrustedSite(trustedUrl), policy.isTrustedSite(otherUrl)]).toEqual([true, false]);
  });

  test.for([
    ["+1.415.555.0123", "+1 (415) 555-0123", "+14155550124"],
    ["415.555.0123", "415-555-0123", "+14155550124"],
    ["tel:+1‑415‑555‑0123", "+14155550123", "+14155550124"],
    ["whatsapp: +1 415 555 0123", "whatsapp:+14155550123", "signal:+14155550123"],
    ["+1 415 555 *", "+14155550123", "+14165550123"],
    ["mailto:Ana@corp.example", "ana@corp.example", "bo@corp.example"],
    ["Silva, Ana <ana@corp.example>", "ana@corp.example", "Silva"],
    ["ana@corp.example.", "ana@corp.example", "ana@corp.example.evil.example"],
    ["ana@corp.example,", "ana@corp.example", "bo@corp.example"],
    ["ａｎａ＠ｃｏｒｐ．ｅｘａｍｐｌｅ", "ana@corp.example", "bo@corp.example"],
    ["*@bücher.example", "ana@xn--bcher-kva.example", "ana@bucher.example"],
    ["*@BÜCHER.example", "ana@bücher.example", "ana@bucher.example"],
    ["@ana.silva", "@ana.silva", "bo@ana.silva"],
    ["ana.silva", "ana.silva", "ana"],
    ["<@ana.example>", "@ana.example", "bo@ana.example"],
    ["#team.dev", "#team.dev", "#team"],
    ["acme/shop.js", "acme/shop.js", "acme/shop"],
    ["acme/*", "acme/shop", "evil/shop"],
    ["matrix:@ana:corp.example", "matrix:@ana:corp.example", "matrix:@bo:corp.example"],
    ["telegram:-1001234567", "telegram:-1001234567", "telegram:1001234567"],
    ["DE89 3704 0044 0532 0130 00", "DE89370400440532013000", "DE89370400440532013001"],
    ["家族（公式）", "家族（公式）", "家族"],
    ["Family Group", "family group", "family"],
  ])("%j trusts the recipient %s and not %s", ([entry, ...recipients]) => {
    const policy = compilePolicy({ trustedDestinations: [entry] });
    expect(recipients.map((recipient) => policy.isTrustedRecipient(normalizeRecipient(recipient)))).toEqual([
      true,
      false,
    ]);
  });

  test.for([
    ["@corp.example", '"*@corp.example"'],
    ["ana@corp.example; bo@corp.example", '"ana@corp.example", "bo@corp.example"'],
    ["ana@corp.example bo@corp.example", '"ana@corp.example", "bo@corp.example"'],
    ["api.corp.example, Ana <ana@corp.example>", '"api.corp.example", "Ana <ana@corp.example>"'],
    ["mailto:ana@corp.example?subject=Hi", '"ana@corp.example"'],
    ["mailto:corp.example", '"ana@corp.example"'],
    ["ana@", '"ana@corp.example"'],
    ["192.0.2.*", '"192.0.2.7"'],
    [".*@corp\\.example", '"*@corp.example"'],
  ])("%j is an error that suggests %s", ([entry, spelling]) => {
    expectEntryError({ trustedDestinations: [entry] }, "trustedDestinations[0]", entry, spelling);
  });
});

describe("trustedSources", () => {
  test.for([
    ["wiki.corp.example/*", "wiki.corp.example", "corp.example"],
    ["https://wiki.corp.example.:443/", "wiki.corp.example", "wiki.corp.example:8443"],
    ["bücher.example", "xn--bcher-kva.example", "bucher.example"],
    ["ｗｉｋｉ．ｃｏｒｐ．ｅｘａｍｐｌｅ/", "wiki.corp.example", "corp.example"],
    ["http://nas:8080/", "nas:8080", "nas"],
    ["localhost:3000", "localhost:3000", "localhost"],
    ["whatsapp:+1 415 555 0123", "whatsapp:+14155550123", "signal:+14155550123"],
    ["telegram:*", "telegram:2002", "signal:2002"],
    ["*@corp.example", "imessage:ana@corp.example", "imessage:ana@evil.example"],
    ["gh  issue", "gh issue view", "gh pr view"],
    ["notion.search", "notion.search", "notion.fetch"],
    ["mail__*", "mail__list", "chat__list"],
  ])("%j trusts %s and not %s", ([entry, ...keys]) => {
    const policy = compilePolicy({ trustedSources: [entry] });
    expect(keys.map((key) => policy.isUntrustedOrigin({ class: "web", key }))).toEqual([false, true]);
  });

  test.for([
    ["~/Notes/", "/home/o/Notes/a.md"],
    ["～／Notes", "/home/o/Notes/a.md"],
    ["file:///home/o/My%20Notes", "/home/o/My Notes/a.md"],
    ["~/Clients/Silva, Ana", "/home/o/Clients/Silva, Ana/a.md"],
    ["vendor/", `${WORKSPACE}/vendor/a.md`],
    [".venv/", `${WORKSPACE}/.venv/a.py`],
    ["My Notes/", `${WORKSPACE}/My Notes/a.md`],
  ])("%j trusts the file %s", ([entry, path]) => {
    const { paths } = compilePolicy({ trustedSources: [entry] });
    expect([path, "/home/o/Clients/Silva/a.md"].map((file) => paths.classifyLocation(file, WORKSPACE))).toEqual([
      "trusted",
      "external",
    ]);
  });

  test.for([
    ["+1.415.555.0123", ':+14155550123"'],
    ["200000002", '"telegram:200000002"'],
    ["Ana <ana@corp.example>", ':ana@corp.example"'],
    ["gh, jq", '"gh", "jq"'],
    ["gh issue --json", '"gh issue"'],
    ["~/Notes, wiki.corp.example", '"~/Notes", "wiki.corp.example"'],
  ])("%j is an error that suggests %s", ([entry, spelling]) => {
    expectEntryError({ trustedSources: [entry] }, "trustedSources[0]", entry, spelling);
  });
});

describe.for([
  ["trustedSources", (entry) => ({ trustedSources: [entry] })],
  ["trustedDestinations", (entry) => ({ trustedDestinations: [entry] })],
  ["credentialHosts.TOKEN", (entry) => ({ credentialHosts: { TOKEN: [entry] } })],
])("a host in %s", ([key, createConfig]) => {
  test.for([
    ["https://wiki.corp.example/docs", '"wiki.corp.example"'],
    ["wiki.corp.example/docs/*", '"wiki.corp.example"'],
    ["https://wiki.corp.example?team=1", '"wiki.corp.example"'],
    ["ssh://git@wiki.corp.example", '"wiki.corp.example"'],
    [".corp.example", '"*.corp.example"'],
    ["wiki.corp.example:https", '"wiki.corp.example:8443"'],
    ["wiki..example", '"wiki.corp.example"'],
    ["!wiki.corp.example", '"wiki.corp.example"'],
    ["192.0.2.0/24", '"192.0.2.7"'],
    ["a.example, b.example", '"a.example", "b.example"'],
    ["a.example，b.example", '"a.example", "b.example"'],
    ["a.example b.example", '"a.example", "b.example"'],
  ])("%j is an error that suggests %s", ([entry, spelling]) => {
    expectEntryError(createConfig(entry), key, entry, spelling);
  });

  test("is named without its password", () => {
    expect(() => parseConfig(createConfig("https://ana:hunter@a.example"))).toThrow('"https://ana:…@a.example"');
  });
});

describe.for(["privatePaths", "credentialPaths", "protectedPaths"])("%s", (key) => {
  test.for([
    ["**/vault/", "/srv/vault/a"],
    ["'~/my vault'", "/home/o/my vault/a"],
    ["～/vault", "/home/o/vault/a"],
    ["$HOME/vault.", "/home/o/vault/a"],
    ["/", "/srv/a"],
    ["deploy, vault", `${WORKSPACE}/vault/a`],
    ["Silva, Ana", `${WORKSPACE}/Silva, Ana/a`],
    ["~/{keys,vault}", "/home/o/vault/a"],
  ])("%j covers %s", ([entry, path]) => {
    const { paths, config } = compilePolicy({ [key]: [entry] });
    expect(paths.createPathMatcher(config[key])(path)).toBe(true);
  });

  test.for([
    ["~/keys, ~/vault", '"~/keys", "~/vault"'],
    ["keys.txt,vault/", '"keys.txt", "vault/"'],
    ["$XDG_DATA_HOME/vault", '"~/vault"'],
    ["~vault", '"~/vault"'],
    ["**.pem", '"**/*.pem"'],
    ["https://a.example/vault", '"~/notes"'],
    ["!~/vault", '"~/notes/work"'],
  ])("%j is an error that suggests %s", ([entry, spelling]) => {
    expectEntryError({ [key]: [entry] }, `${key}[0]`, entry, spelling);
  });
});

test("a credential is bound to its hosts however they are spelled, and to no port", () => {
  const credentialHosts = { $TOKEN: ["https://bücher.example/"], " TOKEN ": ["www.corp.example."] };
  const policy = compilePolicy({ credentialHosts });
  const urls = ["https://bücher.example", "https://www.corp.example", "https://corp.example"];
  expect(urls.map((url) => policy.isCredentialHost("TOKEN", url))).toEqual([true, true, false]);
  expectEntryError(
    { credentialHosts: { A: ["a.example:8443"] } },
    "credentialHosts.A[0]",
    "a.example:8443",
    '"a.example"',
  );
  expectEntryError({ credentialHosts: { "A, B": [] } }, "credentialHosts", "A, B", '"A", "B"');
});

describe("members", () => {
  test("two spellings of one sender share their entries", () => {
    const members = {
      "WhatsApp: +1 415.555.0123": { tools: ["ｈｏｍｅ__*"] },
      "whatsapp:+14155550123": { programs: ["openhue"] },
    };
    const member = compilePolicy({ members }).findMember("whatsapp:+14155550123");
    expect(["home__set", "openhue get", "gh"].map((name) => member?.matchesName(name))).toEqual([true, true, false]);
  });

  test.for([
    [{ "telegram:*": {} }, "telegram:*", '"telegram:2002"'],
    [{ "telegram:1,telegram:2": {} }, "telegram:1,telegram:2", '"telegram:1", "telegram:2"'],
    [{ "mailto:ana@corp.example": {} }, "mailto:ana@corp.example", ':ana@corp.example"'],
    [{ "telegram:1": { tools: ["a, b"] } }, "a, b", '"a", "b"'],
    [{ "telegram:1": { programs: ["/usr/local/bin/openhue"] } }, "/usr/local/bin/openhue", '"openhue"'],
    [{ "telegram:1": { paths: ["lists, notes"] } }, "lists, notes", '"lists", "notes"'],
  ])("%j is an error", ([members, entry, spelling]) => {
    expectEntryError({ members }, "members", entry, spelling);
  });
});

test("a choice may have full-width letters", () => {
  expect(parseConfig({ preset: "Ｓｔｒｉｃｔ" }).preset).toBe("strict");
});

test("a string in place of a list is an error that suggests the list", () => {
  expectEntryError({ trustedSources: "a, b" }, "trustedSources", "a, b", '["a", "b"]');
});

test("any entry is a ConfigError or yields patterns that compile", async () => {
  const tokens =
    "a b.example ü https:// // / . , * ** : 80 8443 +1 415 @ < > # { } [ ] ~ ! mailto: tel: ' \\ ？ ／".split(" ");
  const entryArbitrary = fc.array(fc.constantFrom(...tokens, " "), { minLength: 1, maxLength: 6 });
  const keyArbitrary = fc.constantFrom("trustedSources", "trustedDestinations", "protectedPaths");
  const property = fc.property(keyArbitrary, entryArbitrary, (key, parts) => {
    try {
      const config = parseConfig({ [key]: [parts.join("")] });
      expect(new Policy("", config, HOST_ENVIRONMENT, HOST_DESCRIPTION.profile).config[key]).not.toEqual([]);
    } catch (error) {
      expect(error).toBeInstanceOf(ConfigError);
    }
  });
  await fc.assert(property, { numRuns: 3_000 });
});

test("a stored policy with entries that are now errors, or now match, replays as its release decided", () => {
  const harness = recordScenario([createTaintSteps(), createSendCall("+14155550123", "Hi", { answer: "timeout" })]);
  {
    using ledger = Ledger.open(harness.ledgerDirectory, "write");
    const events = [...ledger.readEvents()];
    const [policy, call, decision] = ["policy", "call", "decision"].map((type) =>
      events.findLast((event) => event.type === type),
    );
    const trustedDestinations = ["https://wiki.corp.example/docs", "@corp.example", "a, b", "+1.415.555.0123"];
    ledger.beginTransaction();
    ledger.appendEvent({ ...policy, hash: "earlier", config: { ...policy.config, trustedDestinations } });
    ledger.appendEvent({ ...decision, call: ledger.appendEvent(call), policy: "earlier" });
    ledger.commitTransaction();
  }
  expect(
    withSnapshot(harness.ledgerDirectory, ({ ledger }) =>
      replayLedger({ ledger, profile: HOST_DESCRIPTION.profile }, {}),
    ),
  ).toMatchObject({ calls: 3, changed: [], unknown: [] });
  harness.host.config = { trustedDestinations: ["+1.415.555.0123"] };
  expectVerdict(harness.executeSteps({ type: "restart" }, createTaintSteps(), createSendCall("+14155550123")), "allow");
});
