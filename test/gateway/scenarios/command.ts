import { join } from "node:path";
import { expect, test } from "vitest";

export function defineCommandTest(getHost, scheme) {
  test("`npm install` of the same source, with scripts off, gives a command that finds the ledger", async () => {
    const host = getHost();
    const prefix = join(host.dir, "user");
    await host.runProgram(
      "npm",
      "install",
      "--prefix",
      prefix,
      "--ignore-scripts",
      "--no-audit",
      `${scheme}${host.source}`,
    );

    const bin = join(prefix, "node_modules", ".bin", "provenance-guard");
    expect(await host.runProgram(bin, "why", "agent:main:main")).toContain("/lasagna");
  });
}
