import { expect, test, vi } from "vitest";
import {
  createExecCall,
  createReadCall,
  createSendCall,
  createTaintSteps,
  createWriteCall,
  runSteps,
} from "../support/harness.ts";

// Each argument is so long that an analysis with quadratic time exceeds this timeout.
vi.setConfig({ testTimeout: 30_000 });

test.each([
  // The analysis fails, so the read is allowed as during an outage, and taints the run.
  ["a read of a deep path", "allow", createReadCall("a/".repeat(200_000), "")],
  ["a run of a deep path", "block", createExecCall(`${"a/".repeat(49_000)}a`)],
  ["a read of a path of colons", "allow", createReadCall(":".repeat(400_000), "")],
  ["a command of here-documents", "ask", createExecCall("<<a".repeat(33_000))],
  ["a write to a path of colons", "ask", createWriteCall(`~/${":".repeat(400_000)}/a`, "")],
  ["a send to an address of dots", "ask", createSendCall(`a@${"a.".repeat(200_000)} a`)],
  ["a send to an address of spaces", "ask", createSendCall(`a${" b".repeat(200_000)}`)],
])("%s gets the verdict %s", (_name, verdict, call) => {
  expect(runSteps(createTaintSteps()).executeSteps({ ...call, answer: "deny" }).verdict).toBe(verdict);
});
