import { rmSync } from "node:fs";
import { join } from "node:path";
import { FakeHost } from "../../test/support/fake-host.ts";

/** Hosts the plugin, with the sandbox on, on the existing `stateDir`, and fires `gateway_start`. */
export function startSandboxHost(stateDir: string): FakeHost {
  const host = new FakeHost({ plugins: { entries: { "provenance-guard": { config: { sandbox: "auto" } } } } });
  rmSync(host.stateDir, { recursive: true });
  Object.assign(host, { stateDir, workspace: join(stateDir, "workspace") });
  // An instance reads the state directory when it is registered.
  host.loadPlugin("full");
  host.loadPlugin("discovery");
  host.fireHook("gateway_start", {});
  return host;
}
