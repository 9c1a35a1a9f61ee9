import * as fc from "fast-check";
import { expect, test } from "vitest";
import { defineTable, ProjectionStore } from "../../src/projections/projection-store.ts";
import { openTemporaryStore } from "../../src/storage/key-value-store.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";

const PREFIXES = ["/", "/a/", "/a/b/", "/c/"];
const keyArbitrary = fc.constantFrom("/a", "/a/x", "/a/y", "/a/b/x", "/ab/x", "/c/x");
const stepArbitrary = fc.oneof(
  fc.record({ key: keyArbitrary, value: fc.option(fc.nat(), { nil: undefined, freq: 2 }) }),
  fc.record({ prefix: fc.constantFrom(...PREFIXES) }),
  fc.record({ clearsCache: fc.boolean() }),
);

test("listSortedEntries returns the current entries after any sequence of changes, listings and saves", () => {
  using store = openTemporaryStore();
  let tableCount = 0;
  fc.assert(
    fc.property(fc.array(stepArbitrary, { maxLength: 40, size: "max" }), (steps) => {
      const table = defineTable(`table${tableCount++}`);
      const state = new ProjectionStore(store, HOST_DESCRIPTION.profile);
      const model = new Map();
      for (const step of steps) {
        if ("key" in step) {
          state.set(table, step.key, step.value);
          model.set(step.key, step.value);
        } else if ("prefix" in step) {
          const expected = [...model]
            .filter(([key, value]) => key.startsWith(step.prefix) && value !== undefined)
            .sort(([a], [b]) => (a < b ? -1 : 1));
          expect(state.listSortedEntries(table, step.prefix)).toEqual(expected);
        } else {
          state.save();
          if (step.clearsCache) state.clearCache();
        }
      }
    }),
  );
});
