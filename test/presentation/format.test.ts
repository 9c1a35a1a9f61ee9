import { expect, test } from "vitest";
import { formatAction } from "../../src/presentation/format.ts";

test.each(["access", "direction"])("a change shows a record of type %s, and omits an inferred detail", (kind) => {
  const targets = [
    { type: "id", kind, value: "4711" },
    { type: "value", kind, value: "inferred" },
  ];
  expect(formatAction({ kind: "change", name: "update_record", targets }, String)).toBe(
    `use update_record on ${kind} 4711`,
  );
});
