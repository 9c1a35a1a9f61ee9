import { statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { checkFileSystem } from "../../src/plugin/doctor/file-system.ts";
import { createFakeHost } from "../support/plugin-harness.ts";

vi.mock("node:fs", async (importOriginal) => {
  const fs = await importOriginal();
  return { ...fs, statfsSync: vi.fn(fs.statfsSync) };
});

function mockFileSystemType(type) {
  vi.mocked(statfsSync).mockReturnValue({ type, bavail: 2 ** 30, bsize: 4_096 });
  onTestFinished(() => vi.mocked(statfsSync).mockReset());
}

describe.runIf(process.platform === "linux")("the ledger's file system", () => {
  test("passes on a local disk, also before the ledger's directory exists", () => {
    expect(checkFileSystem(join(tmpdir(), "missing", "ledger"))).toEqual([{ name: "Ledger's file system" }]);
  });

  test.each([
    [0x6969n, "NFS"],
    [0xff534d42n, "CIFS"],
    [BigInt.asUintN(64, BigInt.asIntN(32, 0xfe534d42n)), "SMB"],
  ])("of type %s is reported as %s by /guard doctor", (type, name) => {
    const host = createFakeHost();
    mockFileSystemType(type);

    expect(host.runCommand("doctor")).toContain(`✗ Ledger's file system: The ledger is on ${name},`);
  });
});
