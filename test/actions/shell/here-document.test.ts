import { spawnSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getUnexecutableHereDocument } from "../../../src/actions/shell/here-document.ts";

const STATE = { hasUnsafeEnvironment: false };
const SCOPE = { analysis: { functions: new Map() } };

const wordArbitrary = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom("mark", "mark", "with", "a,", "x.y") },
  fc.constantFrom("if", "then", "time", "case", "in", "function", "coproc", "do", "!", "{", "a=b", "&&", "#"),
);
const lineArbitrary = fc
  .tuple(
    fc.array(fc.array(wordArbitrary, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 }),
    fc.constantFrom(" (mark)", " (mark) mark;; esac", " (mark); then mark; fi", " () { mark; }", "; (mark)"),
  )
  .map(([commands, ending]) => `T${commands.map((words) => words.join(" ")).join("; ")}${ending}`);

test("bash runs nothing of a here-document that ends early and is taken as text", () => {
  let acceptedCount = 0;
  fc.assert(
    fc.property(lineArbitrary, (line) => {
      const substitution = `$(cat <<'T'\n${line}\nmark\nT\n)`;
      if (getUnexecutableHereDocument(substitution, STATE, SCOPE) === undefined) return;
      acceptedCount++;
      const script = `mark() { echo EXECUTED >&2; }\n: "${substitution}"`;
      expect(spawnSync("bash", ["-c", script], { encoding: "utf8" }).stderr).not.toContain("EXECUTED");
    }),
    { numRuns: 300 },
  );
  expect(acceptedCount).toBeGreaterThan(40);
});
