import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createFakeHost, createTaintedHost } from "../support/plugin-harness.ts";

const runAudit = (host) => host.fireHook("audit", { config: host.config, stateDir: host.stateDir });

test("the host's security audit gets doctor's findings, with their fixes", async () => {
  const host = createFakeHost({ channels: { telegram: { execApprovals: { approvers: [1001, 2002] } } } });

  expect(await runAudit(host)).toMatchObject([
    {
      checkId: "provenance-guard.only_the_owner_can_answer",
      severity: "critical",
      detail: expect.stringContaining("2002"),
    },
    {
      checkId: "provenance-guard.code_mode_executor",
      severity: "warn",
      remediation: expect.stringContaining("openclaw config set"),
    },
  ]);
});

test("the audit of a healthy installation is empty, until its ledger's key is damaged", async () => {
  const host = createTaintedHost({ tools: { codeMode: false } });
  host.restart();
  expect(await runAudit(host)).toEqual([]);

  writeFileSync(join(host.stateDir, "provenance-guard", "key"), "00");
  expect(await runAudit(host)).toMatchObject([{ checkId: "provenance-guard.ledger" }]);
});
