import { createHarness, createTaintSteps } from "./harness.ts";

/** A tainted session on a host with a sandbox. `text` is added to the owner's message. */
export function createSandboxHarness({ text = "", ...options } = {}) {
  const harness = createHarness({ host: { sandbox: true }, ...options }).applySteps(createTaintSteps(text));
  const { guard } = harness.host;
  let callCount = 0;
  return Object.assign(harness, {
    guard,
    /** Authorizes `command` and leaves it in flight. */
    startCommand: (command, { session = "main", sandbox = { kind: "os" }, ...params } = {}) =>
      guard.authorizeCall({
        run: guard.getLatestRun(session),
        id: `direct-${++callCount}`,
        tool: "exec",
        params: { command, ...params },
        sandbox,
      }),
    isRequestAllowed: (url, overrides = {}) =>
      guard.sandbox.authorizeRequest({ method: "GET", url, hasBody: false, hasCustomHeaders: false, ...overrides })
        .isAllowed,
  });
}
