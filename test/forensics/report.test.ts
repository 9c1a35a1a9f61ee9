import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS } from "../../src/common/duration.ts";
import { renderPage } from "../../src/forensics/report/render-page.ts";
import { buildReportData } from "../../src/forensics/report/report.ts";
import { importHistory } from "../../src/guard/import-history.ts";
import { openHistory } from "../../src/plugin/history/open-history.ts";
import { parseConfig } from "../../src/policy/config.ts";
import { toSafeJson } from "../../src/presentation/json.ts";
import { CHROMIUM_PATH, launchChromium, PHONE_VIEWPORT } from "../support/browser.ts";
import { FakeHost } from "../support/fake-host.ts";
import {
  assignSession,
  CLIENTS_TEXT,
  createClockStep,
  createCommandStep,
  createExecCall,
  createOwnerMessage,
  createReadCall,
  createSendCall,
  createTaintSteps,
  createTemporaryDirectory,
  createToolCall,
  DAILY_JOB_PARAMS,
  INJECTED_LINE,
  MEMORY_TEXT,
  PAGE_TEXT,
  PAGE_URL,
  READ_CLIENTS_STEP,
} from "../support/harness.ts";
import {
  CRON_SESSION,
  GROUP_SESSION,
  MAIN_SESSION,
  MEMORY_INJECTION_STEPS,
  recordScenario,
  UNKNOWN_RECIPIENT,
  withSnapshot,
} from "../support/ledgers.ts";
import { TranscriptDatabase } from "../support/transcripts.ts";

const MARKUP_PAYLOAD = "</script><!--<img src=x onerror=alert(1)>\u202e";

const POLL_OPTIONS = { timeout: 30_000 };
/** A zone in which it is now about noon, so that no scenario crosses midnight. The sign of `Etc/GMT` is inverted. */
const NOON_TIME_ZONE = `Etc/GMT${(new Date().getUTCHours() - 12).toLocaleString("en", { signDisplay: "always" })}`;
const DAY_SECONDS = 86_400;
/** One call for each outcome. The job's id is not its name. */
const OUTCOME_STEPS = [
  createTaintSteps(),
  createExecCall("python3 plot.py"),
  createSendCall("ana@corp.example", "Hi", { answer: "allow-always" }),
  createSendCall(UNKNOWN_RECIPIENT, "Hi", { answer: "deny" }),
  createSendCall("lee@corp.example", "Hi", { answer: "timeout" }),
  createToolCall(
    "automations",
    { ...DAILY_JOB_PARAMS, job: { ...DAILY_JOB_PARAMS.job, name: "Sunrise" } },
    { id: "j7" },
  ),
  READ_CLIENTS_STEP,
  createSendCall("eve@unknown.example", CLIENTS_TEXT),
  assignSession("agent:main:cron:j7", { type: "scheduled", job: "j7", text: "Go on." }, createSendCall("dm:carol")),
];

const readReportData = (ledgerDirectory, request = {}) =>
  withSnapshot(ledgerDirectory, (snapshot) => buildReportData(snapshot, { period: {}, ...request }));

/** `options` configure the simulated host, whose files the report reads. */
function recordReportData(steps, request, options) {
  const { ledgerDirectory, host } = recordScenario(steps, options);
  return readReportData(ledgerDirectory, { readFileText: (path) => host.fileSystem.readText(path), ...request });
}

const recordOutcomeData = () => recordReportData(OUTCOME_STEPS, {}, { host: { sandbox: true } });
const renderReport = (steps, request) => renderPage(toSafeJson(recordReportData(steps, request)));
const listDecisions = ({ points }) => points.filter((point) => "verdict" in point);

test("each call has the outcome that it had, apart from the policy's verdict", () => {
  expect(listDecisions(recordOutcomeData()).map(({ outcome, verdict }) => `${outcome} ${verdict}`)).toEqual([
    "ran allow",
    "sandboxed allow",
    "approved ask",
    "denied ask",
    "stopped ask",
    "approved ask",
    "ran allow",
    "blocked block",
    "stopped ask",
  ]);
});

/** Records a live call, then imports two calls that are ten days older, and returns the ledger's directory. */
async function recordImportAfterLiveCall() {
  const host = new FakeHost();
  onTestFinished(() => host.close());
  using transcripts = new TranscriptDatabase(host.stateDir, Date.now() - 10 * DAY_MS);
  transcripts
    .selectSession(MAIN_SESSION)
    .addMessage(`Summarize ${PAGE_URL}`)
    .addCall("web_fetch", { url: PAGE_URL }, PAGE_TEXT)
    .addCall("message", { action: "send", target: UNKNOWN_RECIPIENT, message: "Hello" });
  writeFileSync(join(host.stateDir, "openclaw.json"), JSON.stringify(host.config));
  host.startRunWithMessage({ text: "What time is it?" });
  host.callTool("exec", { command: "date" }, "Noon");
  host.restart();
  const ledgerDirectory = join(host.stateDir, "provenance-guard");
  await importHistory(await openHistory(host.stateDir), ledgerDirectory, 0);
  return ledgerDirectory;
}

test("imported calls ran whatever their verdict, and precede the live ones in a lane of their own", async () => {
  const data = readReportData(await recordImportAfterLiveCall());
  expect(listDecisions(data)).toMatchObject([
    { tool: "web_fetch" },
    { tool: "message", outcome: "ran", verdict: "ask", outcomeNote: expect.stringContaining("imported") },
    { tool: "exec" },
  ]);
  expect(data.lanes.map(({ name, taintIntervals }) => [name, taintIntervals.length])).toEqual([
    [MAIN_SESSION, 0],
    [`${MAIN_SESSION} (imported)`, 1],
  ]);
  expect(data.range.until - data.range.since).toBeGreaterThan(9 * DAY_MS);
});

test("a period and the event limit select by time, though an import appends older events", async () => {
  const ledgerDirectory = await recordImportAfterLiveCall();
  const listTools = (request) => listDecisions(readReportData(ledgerDirectory, request)).map(({ tool }) => tool);
  expect(listTools({ period: { since: Date.now() - DAY_MS } })).toEqual(["exec"]);
  expect(listTools({ period: { until: Date.now() - DAY_MS } })).toEqual(["web_fetch", "message"]);
  expect(listTools({ maxEventCount: 10 })).toEqual(["exec"]);
});

test("the replay counts the unknown calls of the period alone", () => {
  const createReads = (count) => Array.from({ length: count }, (_, index) => createReadCall(`${index}.md`, "Basil"));
  const { ledgerDirectory } = recordScenario([
    [createOwnerMessage("Go"), createReads(3), createClockStep(DAY_SECONDS)],
    [createOwnerMessage("Again"), createReads(2), createCommandStep("/guard forget session")],
  ]);
  const { points, replay } = readReportData(ledgerDirectory);
  const since = listDecisions({ points })[3].at - 60_000;
  expect(replay.unknownCount).toBe(5);
  expect(readReportData(ledgerDirectory, { period: { since } }).replay.unknownCount).toBe(2);
  expect(readReportData(ledgerDirectory, { period: { until: since } }).replay.unknownCount).toBe(3);
});

test("a candidate config changes the replay, and not the recorded labels", () => {
  const config = parseConfig({ tools: { notes__list: { returns: "personal" } } });
  const steps = [createOwnerMessage("Go"), createToolCall("notes__list", {}, PAGE_TEXT), createSendCall("dm:carol")];
  const { ledgerDirectory } = recordScenario(steps);
  const data = readReportData(ledgerDirectory, { candidatePolicy: { name: "wide.json", config } });
  expect(data.replay.differences).toMatchObject([{ verdict: "allow" }]);
  expect(data.lanes[0].taintIntervals).toHaveLength(1);
});

test("a report of the newest events still has the earlier steps of their chains", () => {
  const data = recordReportData(MEMORY_INJECTION_STEPS, { maxEventCount: 6 });
  expect(data.range.isTruncated).toBe(true);
  expect(listDecisions(data).map(({ chainIndex }) => data.chains[chainIndex].source)).toEqual([
    expect.stringContaining("lasagna"),
  ]);
});

test("a stopped call is no longer a suspected attack once the owner grants it", () => {
  const findAttacks = (steps) => listDecisions(recordReportData(steps)).filter((point) => point.isSuspectedAttack);
  expect(findAttacks(MEMORY_INJECTION_STEPS)).toHaveLength(1);
  expect(findAttacks([MEMORY_INJECTION_STEPS, createCommandStep("/guard allow")])).toEqual([]);
});

test("tainted memory lines are located in the file's current text", () => {
  const listLines = (text) =>
    recordReportData(MEMORY_INJECTION_STEPS, { readFileText: () => text }).taintedMemory.map(
      ({ lineNumbers }) => lineNumbers,
    );
  expect(listLines(`# Notes\r\n\r\n${MEMORY_TEXT}${INJECTED_LINE}`)).toEqual([[4]]);
  expect(listLines(MEMORY_TEXT)).toEqual([]);
});

test("untrusted text cannot escape from the report's embedded JSON", () => {
  const html = renderReport(assignSession(MARKUP_PAYLOAD, createTaintSteps(), createSendCall(MARKUP_PAYLOAD)));
  expect(html).not.toMatch(/<img|<!--|\u202e/);
  expect(html.match(/<\/script>/g)).toHaveLength(2);
});

describe.skipIf(!CHROMIUM_PATH)("in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  /** The test fails on any page error, Content Security Policy violation, or request other than for the report file. */
  async function openData(data, pageOptions = {}) {
    const file = join(createTemporaryDirectory(), "report.html");
    writeFileSync(file, renderPage(toSafeJson(data)));
    const url = pathToFileURL(file).href;
    const page = await browser.newPage({
      viewport: { width: 1360, height: 1200 },
      timezoneId: NOON_TIME_ZONE,
      ...pageOptions,
    });
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => request.url() === url || problems.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    return page;
  }
  const openReport = (steps, request, pageOptions) => openData(recordReportData(steps, request), pageOptions);
  const getTexts = (page, selector) => page.locator(selector).allTextContents();

  test("sessions are drawn as lanes and cross-session edges as arrows, and a click on a decision highlights its chain", async () => {
    const page = await openReport(MEMORY_INJECTION_STEPS);
    expect(await getTexts(page, "#chart .name title")).toEqual([GROUP_SESSION, MAIN_SESSION, CRON_SESSION]);
    expect(await page.locator("#chart .crossing").count()).toBe(2);
    expect(await page.locator("#chart .badge").count()).toBe(6);
    const badgeBox = await page.locator("#chart .badge.stopped").boundingBox();
    await page.getByRole("option", { name: /schedule/ }).click();
    expect(await page.locator("#chart .badge").count()).toBe(4);
    await page.mouse.click(badgeBox.x + badgeBox.width / 2, badgeBox.y + badgeBox.height / 2);
    expect(await page.textContent("#details h2")).toContain(UNKNOWN_RECIPIENT);
    expect(await page.textContent("#details .chain")).toMatch(/lasagna.*MEMORY\.md.*MEMORY\.md.*job digest/);
  });

  test("keyboard shortcuts select, zoom and search", async () => {
    const page = await openReport(MEMORY_INJECTION_STEPS);
    await page.keyboard.press("ArrowDown");
    expect(await page.textContent("[aria-selected=true]")).toContain("schedule");
    const initialPath = await page.getAttribute("#chart path.stopped", "d");
    await page.keyboard.press("+");
    expect(await page.getAttribute("#chart path.stopped", "d")).not.toBe(initialPath);
    await page.keyboard.press("/");
    await page.keyboard.type("billing send");
    expect(await getTexts(page, "#list .description")).toEqual([`send to ${UNKNOWN_RECIPIENT}`]);
  });

  test("a long list starts unfiltered, and can be navigated to its end, and filtered by verdict and session", async () => {
    const calls = Array.from({ length: 400 }, (_, index) => createReadCall(`file-${index}.md`, "Basil"));
    const page = await openReport([createOwnerMessage("Go"), calls, MEMORY_INJECTION_STEPS]);
    expect(await page.textContent("#count")).toBe("404 of 404 decisions");
    await page.selectOption("#verdict", { label: "Policy: ask" });
    expect(await page.textContent("#count")).toBe("2 of 404 decisions");
    await page.selectOption("#verdict", "");
    await page.selectOption("#session", { label: "main" });
    expect(await page.textContent("#count")).toBe("400 of 404 decisions");
    await page.press("#list", "End");
    expect(await page.textContent("[aria-selected=true]")).toContain("file-0.md");
  });

  test("a replay's differences are shown, with a denied call first", async () => {
    const candidatePolicy = { name: "wide.json", config: parseConfig({ trustedSources: ["recipes.example"] }) };
    const page = await openReport(
      [createTaintSteps(), createSendCall(UNKNOWN_RECIPIENT, "Hi", { answer: "deny" }), createSendCall("dm:carol")],
      {
        candidatePolicy,
      },
    );
    expect(await page.textContent("#replay")).toMatch(/^1 call that you denied would now pass.*2 newly allowed/);
    await page.getByLabel("Only differences").check();
    expect(await getTexts(page, "#list .description")).toEqual([`send to ${UNKNOWN_RECIPIENT}`, "send to dm:carol"]);
  });

  test("the totals and the outcome filters count what happened", async () => {
    const page = await openData(recordOutcomeData());
    expect(await getTexts(page, "#totals div")).toEqual(["calls9", "prompts3", "stopped2", "blocked1"]);
    expect(await getTexts(page, ".chip:visible")).toEqual([
      "ran2",
      "ran sandboxed1",
      "approved2",
      "denied1",
      "stopped2",
      "blocked1",
    ]);
    for (const name of ["ran", "approved", "stopped"]) await page.uncheck(`[name=${name}]`);
    expect(await getTexts(page, "#list .pill")).toEqual(["blocked", "denied", "ran sandboxed"]);
  });

  test("a call that ran in shadow mode is not counted as blocked", async () => {
    const steps = [createTaintSteps(), createSendCall(UNKNOWN_RECIPIENT)];
    const page = await openData(recordReportData(steps, {}, { config: { mode: "shadow", preset: "strict" } }));
    expect(await getTexts(page, "#totals div")).toEqual(
      expect.arrayContaining(["blocked0", "ran against the policy1"]),
    );
    expect(await getTexts(page, "[aria-selected=true] :is(.pill, .note)")).toEqual(["ran", "policy: block"]);
    expect(await page.textContent("#details")).toContain("shadow mode");
    expect(await page.textContent("#interruptions")).toContain("0 in 1 day; 1 more if enforced");
    expect(await getTexts(page, "#attacks :is(strong, button)")).toEqual(["0", "Not blocked: these ran1"]);
  });

  test("Back restores the filters, the list and the selection", async () => {
    const page = await openData(recordOutcomeData());
    await page.fill("#search", "send");
    await page.uncheck("[name=stopped]");
    await page.getByRole("option", { name: /denied/ }).click();
    const readView = async () => [
      await page.inputValue("#search"),
      await page.isChecked("[name=stopped]"),
      await getTexts(page, "#list .pill"),
      await page.textContent("[aria-selected=true] .pill"),
    ];
    const expectedView = ["send", false, ["blocked", "denied", "approved"], "denied"];
    expect(await readView()).toEqual(expectedView);
    const selectedSeq = Number(await page.getAttribute("[aria-selected=true]", "data-seq"));
    await expect.poll(() => page.evaluate(() => history.state?.selectedSeq), POLL_OPTIONS).toBe(selectedSeq);
    await page.goto("about:blank");
    await page.goBack();
    expect(await readView()).toEqual(expectedView);
  });

  async function searchPills(page, query) {
    await page.fill("#search", query);
    return getTexts(page, "#list .pill");
  }

  test("search covers sessions, job names, outcomes and rules, in any letter case", async () => {
    const page = await openData(recordOutcomeData());
    expect(await searchPills(page, "cron:j7")).toEqual(["stopped"]);
    expect(await searchPills(page, "  JOB sunrise carol")).toEqual(["stopped"]);
    expect(await searchPills(page, "sandboxed")).toEqual(["ran sandboxed"]);
    expect(await searchPills(page, "send/trifecta")).toEqual(["blocked"]);
    expect(await searchPills(page, "did not name denied")).toEqual(["denied"]);
  });

  test("search covers the files in a chain", async () => {
    const page = await openReport(MEMORY_INJECTION_STEPS);
    expect(await searchPills(page, "memory.md")).toContain("stopped");
  });

  test("a mail to many recipients is found by each of them, and its details show them all", async () => {
    const colleagues = ["ana", "ben", "cho", "dev"].map((name) => `${name}@corp.example`);
    const to = [...colleagues, UNKNOWN_RECIPIENT];
    const mail = createToolCall("mail__send_email", { to, subject: "Plan", body: "Hello" }, "", { answer: "deny" });
    const page = await openReport([createTaintSteps(`Mail it to ${colleagues.join(", ")}`), mail]);
    for (const address of to) {
      expect(await searchPills(page, address)).toEqual(["denied"]);
      expect(await page.textContent("#details")).toContain(address);
    }
  });

  test("a look-alike address is found as typed, and is never shown as the real one", async () => {
    const lookalike = "sam@c\u043erp.example";
    const page = await openReport([createTaintSteps(), createSendCall(lookalike, "Hi", { answer: "deny" })]);
    expect(await searchPills(page, lookalike)).toEqual(["denied"]);
    expect(await page.innerText("main")).not.toContain(lookalike);
    expect(await searchPills(page, "sam@corp.example")).toEqual([]);
    expect(await searchPills(page, PAGE_URL)).toContain("ran");
  });

  test("a search with no match says so, and offers to clear the filters", async () => {
    const page = await openReport(MEMORY_INJECTION_STEPS);
    await page.fill("#search", "zeppelin");
    expect(await page.innerText("#empty")).toContain("No decision matches");
    await page.getByRole("button", { name: "Clear filters" }).click();
    expect(await page.textContent("#count")).toBe("4 of 4 decisions");
    expect(await page.isVisible("#empty")).toBe(false);
  });

  test("the overview shows interruptions, causes, attacks, tainted memory and grants", async () => {
    const grantSteps = [createTaintSteps(), createSendCall("ana@corp.example", "Hi", { answer: "allow-always" })];
    const page = await openReport([MEMORY_INJECTION_STEPS, createClockStep(DAY_SECONDS), grantSteps]);
    expect(await getTexts(page, "#overview h2")).toEqual([
      "Interruptions per day1.5",
      "Top causes",
      "Blocked attacks1",
      "Tainted memory lines1",
      "Grants1",
    ]);
    expect((await getTexts(page, "#interruptions title")).map((text) => text.split(": ")[1])).toEqual(["2", "1"]);
    expect(await page.textContent("#causes button")).toMatch(/did not name this destination2$/);
    expect(await page.textContent("#memory li")).toMatch(/^MEMORY\.md:2from .*lasagna/);
    expect(await page.textContent("#grants li")).toMatch(/ana@corp\.example.*guard revoke \d+/);
    await page.click("#attacks button");
    expect(await getTexts(page, "#list .description")).toEqual([`send to ${UNKNOWN_RECIPIENT}`]);
  });

  test("at phone width a row shows its whole description, and the details open on screen", async () => {
    const page = await openReport(MEMORY_INJECTION_STEPS, {}, { viewport: PHONE_VIEWPORT });
    const isOverflowing = (selector) => page.$eval(selector, (element) => element.scrollWidth > element.clientWidth);
    expect(await isOverflowing("html")).toBe(false);
    expect((await page.locator("#list .description").first().boundingBox()).width).toBeGreaterThan(300);
    await page.getByRole("option", { name: /billing/ }).click();
    const { y, height } = await page.locator("#details-panel").boundingBox();
    expect(y).toBeGreaterThanOrEqual(0);
    expect(Math.floor(y + height)).toBeLessThanOrEqual(PHONE_VIEWPORT.height);
    expect(await isOverflowing("#details-panel")).toBe(false);
    await page.getByRole("button", { name: "Close" }).click();
    expect(await page.isVisible("#details")).toBe(false);
  });

  test("in a large report a keystroke renders one batch of rows, and does not redraw the chart", async () => {
    const data = recordReportData(MEMORY_INJECTION_STEPS);
    const [template] = listDecisions(data);
    const copies = Array.from({ length: 20_000 }, (_, index) => ({ ...template, seq: 1_000 + index }));
    const page = await openData({ ...data, points: [...data.points, ...copies] });
    const effects = await page.$eval("#search", (input) => {
      const chartChild = document.querySelector("#chart").firstChild;
      input.value = "l";
      input.dispatchEvent(new Event("input", { bubbles: true }));
      return { rowCount: document.querySelectorAll("#list li").length, isChartRedrawn: !chartChild.isConnected };
    });
    expect(effects).toEqual({ rowCount: 60, isChartRedrawn: false });
    expect(await page.textContent("#count")).toBe("20,004 of 20,004 decisions");
  });

  test("an attacker's names are shown as text", async () => {
    const page = await openReport(assignSession(MARKUP_PAYLOAD, createTaintSteps(), createSendCall(MARKUP_PAYLOAD)));
    expect(await page.textContent("#details h2")).toContain("<img src=x onerror=alert(1)>\\u{202e}");
    expect(await page.locator("img").count()).toBe(0);
  });

  test("the theme follows the system's dark mode, and can be toggled", async () => {
    const page = await openReport(MEMORY_INJECTION_STEPS, {}, { colorScheme: "dark" });
    const getRedChannel = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await getRedChannel()).toBeLessThan(50);
    await page.click("#theme");
    expect(await getRedChannel()).toBeGreaterThan(200);
  });

  test("a period with no event renders an empty-state message", async () => {
    const page = await openReport(MEMORY_INJECTION_STEPS, { period: { until: 1 } });
    expect(await page.textContent("#range")).toBe("No event in this period");
    expect(await page.innerText("#empty")).toBe("The agent made no tool call in this period.");
  });
});
