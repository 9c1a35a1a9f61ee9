import { expect, test } from "vitest";
import { transitionGrant } from "../../src/machines/grant.ts";

test("a grant is active until it is revoked or expires", () => {
  expect(transitionGrant({ state: "active" }, { type: "use", at: 9e15 })).toBe("active");
  expect([99, 100].map((at) => transitionGrant({ state: "active", until: 100 }, { type: "use", at }))).toEqual([
    "active",
    "expired",
  ]);
  expect(
    transitionGrant({ state: transitionGrant({ state: "active" }, { type: "revoke" }) }, { type: "use", at: 0 }),
  ).toBe("revoked");
});
