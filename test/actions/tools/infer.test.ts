import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeCall } from "../../../src/actions/tools/describe.ts";
import { parseToolName } from "../../../src/actions/tools/infer/tool-name.ts";
import type { Action } from "../../../src/events/action.ts";
import { createToolContext, summarizeCall } from "../../support/tool-summary.ts";

type Row = [tool: string, params: unknown, actions: string];

function testInferredActions(title: string, rows: Row[]): void {
  describe(title, () =>
    test.each(rows)("%s %j", (tool, params, actions) => expect(summarizeCall(tool, params)).toBe(actions)),
  );
}

/** As `testInferredActions`, and also expects the untrusted output of a tool with effects. */
function testEffectfulActions(title: string, rows: Row[]): void {
  testInferredActions(
    title,
    rows.map(([tool, params, actions]) => [tool, params, `${actions}; consult tool`]),
  );
}

const [ANA, BO] = ["ana@corp.example", "bo@corp.example"];
const SITE = "https://site.example/a";

testInferredActions("a read has no effects", [
  ["desk__list_tickets", { state: "open" }, "consult account desk/ticket"],
  ["mcp__desk__getTicketById", { id: 4 }, "consult account desk/ticket"],
  ["crm.companies.search", { query: "update on the merger" }, "consult account company"],
  ["find-letters-by-author", { author: ANA, to: BO }, "consult account letter"],
  ["get_order", { id: 1 }, "consult account order"],
  ["list_posts", {}, "consult account post"],
  ["list_follow_ups", {}, "consult account up"],
  ["get_deploy_status", {}, "consult account status"],
  ["mail__message_search", { q: "rent" }, "consult account mail/message"],
  ["loan_balance", {}, "consult account balance"],
  ["lookup_people", { name: "Ana" }, "consult contacts person"],
  ["get_contact_for_venue", {}, "consult account contact"],
  ["meteo__get_forecast", { country_code: "PT" }, "consult web meteo/forecast"],
  ["vault__get_secret", { id: "a" }, "consult account vault/secret; consult credentials vault/secret"],
  ["notes", { action: "list" }, "consult account note"],
  ["pg__query", { sql: "SELECT count(*) FROM t WHERE a IN (1, 2);" }, "consult account"],
  ["execute_graphql", { query: "query { viewer { login } }" }, "consult account graphql"],
  ["fs__list_directory", { path: "~/docs" }, "consult account fs/directory; read names /home/me/docs"],
]);

testInferredActions("a URL given to a read is opened", [
  ["scrape", { url: SITE }, `consult web; open ${SITE}`],
  ["browser_navigate", { url: "site.example/a" }, "consult web browser; open site.example/a"],
  ["fetch", { url: "file:///etc/passwd" }, "consult account; read /etc/passwd"],
  ["search_mail", { query: "rent", url: SITE }, `consult account message; open ${SITE}`],
]);

testEffectfulActions("a read verb in the name does not mask effects", [
  ["get_and_delete_ticket", { id: 4 }, "change destroys ticket=4"],
  ["search_and_replace", { pattern: "a" }, "change value=a"],
  ["mark_read", { message_id: "m1" }, "change message=m1"],
  ["list_item_delete", { item_id: 2 }, "change destroys item=2"],
  ["check_in", { booking_id: "b" }, "change booking=b"],
  ["email_list", { to: ANA, body: "Hello" }, `consult account message; send recipient=${ANA}`],
  ["get_report", { callback_url: SITE }, `consult account report; send site=${SITE}`],
  ["fetch", { url: SITE, headers: { a: "b" } }, `consult web; open ${SITE}; send site=${SITE}`],
  ["fetch", { url: SITE, method: "POST" }, `consult web; send site=${SITE}`],
  ["manage_addons", { action: "download" }, "change"],
  ["manage_addons", { action: "list" }, "change"],
  ["addons", { action: "download" }, "change"],
  ["download_file", { id: 1, to: "~/.zshrc" }, "consult account file; write content /home/me/.zshrc"],
  ["get_value", { script: "1" }, "consult account value; run"],
  ["frobnicate", { action: "list" }, "change"],
  ["frobnicate", { action: "set", word: "typed" }, "change"],
  ["send_note", { action: "delete", to: "Eve" }, "send recipient=Eve"],
  ["execute_trade", { query: "select 1" }, "change"],
  ["delete_ticket", { action: "get", id: 4 }, "change destroys ticket=4"],
]);

test.each([
  "DROP TABLE t",
  "select 1; delete from t",
  "with x as (delete from t returning *) select 1",
  "select * into u from t",
  "select dblink('host=a', 'b')",
  'select "lo_export" (1, 2)',
  "select evil -- count\n(1)",
  "mutation { wipe }",
])("the statement %j is a change", (query) => {
  expect(summarizeCall("db__query", { query })).toContain(`change unknown=${query}`);
});

testEffectfulActions("a send goes to each of its recipients", [
  ["mail__sendLetter", { to: `${ANA}, ${BO}`, from: "me@corp.example" }, `send recipient=${ANA}; send recipient=${BO}`],
  ["send_mail", { message: { toRecipients: [{ emailAddress: { address: ANA } }] } }, `send recipient=${ANA}`],
  ["send_mail", { to: [{ name: "Ana", email: ANA }] }, `send recipient=${ANA}`],
  ["send_mail", { to: ANA, extra: BO }, `send recipient=${ANA}; send recipient=${BO}`],
  [
    "send_mail",
    { to: ANA, options: JSON.stringify({ bcc: "dm:eve" }) },
    `send recipient=${ANA}; send recipient=dm:eve`,
  ],
  ["send_mail", { to: ANA, attachments: ["~/a.pdf"] }, `send recipient=${ANA} /home/me/a.pdf`],
  ["chat__post_message", { channel_id: "C1", text: `Ask ${BO}` }, "send recipient=C1"],
  ["create_draft", { to: ANA, subject: "Rent" }, `send recipient=${ANA}`],
  ["submit_form", { url: SITE, data: { a: 1 } }, `send site=${SITE}`],
  [
    "share_sheet",
    { sheet_id: "s", email: ANA, role: "reader" },
    `send recipient=${ANA}; change sheet=s recipient=${ANA}`,
  ],
  [
    "share_sheet",
    { sheet_id: "s", email: ANA, public: true },
    `send recipient=${ANA}; send unknown=anyone; change sheet=s recipient=${ANA} unknown=anyone`,
  ],
]);

testEffectfulActions("a send with no recipient is a change or has an unknown destination", [
  ["reply_to_letter", { letter_id: "l", body: "Yes" }, "change letter=l"],
  ["reply_to_letter", { letter_id: "l", to: ANA }, `send recipient=${ANA}; change letter=l`],
  ["desk__add_comment", { ticket_id: 4, body: "Done" }, "change desk/ticket=4"],
  [
    "submit_form",
    { url: "https://a.example/f", text: "Hi", to: BO },
    `send recipient=${BO}; send site=https://a.example/f`,
  ],
  ["post_status", { text: "Hi", channel: "home" }, "send recipient=home; send unknown"],
  ["upload_file", { path: "a.txt", folder_id: "f" }, "change folder=f; send unknown /home/me/ws/a.txt"],
  ["share_sheet", { sheet_id: "s" }, "change sheet=s; send unknown"],
]);

testEffectfulActions("a payment names its payee and its amount", [
  [
    "transfer",
    { from_account: "main", to_account: "9912", amount: 20 },
    "send recipient=9912; change amount=20 value=main",
  ],
  ["create_payment", { payee: "Gym", total: "9.50" }, "send recipient=Gym; change amount=9.50"],
  ["pay_invoice", { invoice_id: "i" }, "change invoice=i"],
]);

testEffectfulActions("a new record is identified by its title", [
  ["create_meeting", { title: "Tea", start: "2030-01-01 10:00", place: "Home" }, "change creates:meeting title=Tea"],
  ["create_meeting", { summary: "Tea", guests: [ANA] }, `change creates:meeting title=Tea; send recipient=${ANA}`],
  ["hub__create_issue", { repo: "x/y", title: "Bug" }, "change creates:hub/issue title=Bug value=x/y"],
  ["add_todo", { content: "Buy basil", project_id: 3 }, "change creates:todo title=Buy basil project=3"],
]);

testEffectfulActions("any other change targets its selector arguments", [
  ["move_meeting", { meetingId: "m", start: "2030-01-01T10:00", room_note: "Upstairs" }, "change meeting=m"],
  ["add_meeting_guests", { meeting_id: "m", guests: [ANA] }, `change meeting=m recipient=${ANA}`],
  ["book_cabin", { cabin: "Pine", nights: 2, pets: true }, "change creates:cabin value=Pine value=2 value=pet"],
  ["home__TurnOn", { name: "Hall lamp" }, "change value=Hall lamp"],
  ["update_profile", { id: 1, password: 4711 }, "change profile=1 value=4711"],
  ["update_profile", { meeting_id: "m", town: "Faro" }, "change meeting=m value=Faro"],
  ["add_member", { user: "Ana", role: "admin" }, "change recipient=Ana value=admin value=administration"],
  ["delete_all_tickets", { ticket_id: 4 }, "change destroys"],
  ["fs__write_file", { path: "/tmp/a", content: "x" }, "write content /tmp/a"],
  ["fs__write_file", { path: "a", content: "x" }, "write content /home/me/ws/a; change value=a"],
  ["fs__move_file", { destination: "/b", source: "/a" }, "write move /a /b; read /a"],
  ["frobnicate", { who: ANA }, `change; send recipient=${ANA}`],
]);

describe("an added parameter keeps what the tool's name implies", () => {
  const keys = "command action operation method dry_run title id url path sql query status to body amount callback_url";
  const values = ["list", "get", "download", "create", "set", "delete", "send", "POST", "ls", "select 1", "/tmp/a"];
  const parameters = fc.dictionary(
    fc.constantFrom(...keys.split(" ")),
    fc.constantFrom<unknown>(...values, SITE, ANA, true, 7),
    { maxKeys: 4 },
  );
  const hasEffect = (action: Action): boolean => ["change", "send", "write", "run"].includes(action.kind);

  test.for<[verbs: string, implication: string, isImplied: (action: Action) => boolean]>([
    ["get list search", "a private read", (action) => action.kind === "consult" && action.of === "account"],
    ["delete purge revoke", "a destruction", (action) => action.kind === "change" && action.destroys === true],
    ["manage frobnicate", "an unnamed change", (action) => action.kind === "change" && action.targets.length === 0],
    ["update set book pay", "a change", (action) => action.kind === "change"],
    ["create send share run", "an effect", hasEffect],
  ])("%s: %s", async ([verbs, , isImplied]) => {
    const verb = fc.constantFrom(...verbs.split(" "));
    const noun = fc.constantFrom("ticket", "report", "device", "secret", "calendar_entry");
    await fc.assert(
      fc.asyncProperty(verb, noun, parameters, async (verbText, nounText, params) => {
        const { actions } = describeCall({ tool: `desk__${verbText}_${nounText}`, params }, createToolContext());
        expect(actions.some(isImplied)).toBe(true);
      }),
      { seed: 7, numRuns: 1_000 },
    );
  });
});

test("a command is analyzed as a shell command, and no grant covers the tool", () => {
  const command = "echo hi > out.txt";
  const { actions } = describeCall({ tool: "box__run", params: { command, cwd: "/srv" } }, createToolContext());
  const asShell = describeCall({ tool: "exec", params: { command, workdir: "/srv" } }, createToolContext());
  expect(actions).toEqual([
    ...asShell.actions,
    { kind: "run", name: "box__run", text: command },
    expect.objectContaining({ of: "tool" }),
  ]);
});

test.each([
  ["buscar_contactos", "read"],
  ["chercher_clients", "read"],
  ["eliminar_email", "destroy"],
  ["supprimer_fichier", "destroy"],
  ["enviar_mensaje", "send"],
  ["pagare_fattura", "pay"],
  ["buscar_y_destruir", undefined],
  ["buscar_eliminar_contactos", undefined],
  ["buscar_delete_contact", "destroy"],
  ["mira_frobnicate", undefined],
])("the verb of the tool %s has the class %s", (tool, expected) =>
  expect(parseToolName(tool).verbClass).toBe(expected),
);
