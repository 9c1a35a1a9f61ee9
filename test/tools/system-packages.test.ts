import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { installSandboxPackages } from "../../tools/launcher/system-packages.ts";
import { createDirectory } from "../sandbox/helpers.ts";

/** Runs the installer with only fake `programs` on `PATH`. Each logs its invocation and exits with `exitCode`. */
function runInstaller(programs, { userId = 0, exitCode = 0 } = {}) {
  const directory = createDirectory({ log: "" });
  for (const program of ["curl", "python3", ...programs]) {
    const script = `#!/bin/sh\necho ${program} "$@" >>"${directory}/log"\nexit ${exitCode}\n`;
    writeFileSync(join(directory, program), script, { mode: 0o755 });
  }
  onTestFinished(() => {
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
  });
  vi.stubEnv("PATH", directory);
  vi.spyOn(process, "getuid").mockReturnValue(userId);
  const printError = vi.spyOn(console, "error").mockImplementation(() => {});
  installSandboxPackages();
  return { log: readFileSync(join(directory, "log"), "utf8"), lastMessage: printError.mock.lastCall?.[0] };
}

describe.runIf(process.platform === "linux")("installSandboxPackages", () => {
  test("does nothing when every program is present", () => {
    expect(runInstaller(["apt-get", "bwrap", "socat"])).toEqual({ log: "", lastMessage: undefined });
  });

  test("as root, installs only the missing packages", () => {
    expect(runInstaller(["apt-get", "socat"]).log).toBe(
      "apt-get update -qq\napt-get install -y --no-install-recommends bubblewrap\n",
    );
  });

  test("prints the command when sudo requires a password", () => {
    expect(runInstaller(["dnf", "sudo"], { userId: 1000, exitCode: 1 })).toEqual({
      log: "sudo -n dnf install -y bubblewrap socat\n",
      lastMessage: "Could not install them. Run: sudo dnf install -y bubblewrap socat",
    });
  });

  test("names the packages when the package manager is unknown", () => {
    expect(runInstaller([]).lastMessage).toBe("The sandbox tests need these system packages: bubblewrap socat");
  });
});
