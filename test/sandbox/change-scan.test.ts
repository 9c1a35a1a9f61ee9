import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createScanBaseline, scanChanges } from "../../src/sandbox/change-scan.ts";
import { getProcessId, hasExited } from "../../src/sandbox/process-id.ts";
import { createDirectory, writeFiles } from "./helpers.ts";

/** Returns the paths that a scan reports after `changeFiles`, in a tree that is older than the baseline. */
async function scanAfter(changeFiles) {
  const root = createDirectory({ "notes/old.md": "", "archive/deep/old.md": "", "node_modules/a/index.js": "" });
  await sleep(1_100);
  const baseline = await createScanBaseline([root]);
  changeFiles(root);
  const paths = await scanChanges(baseline, (path) => path.endsWith("/node_modules"));
  return paths.map((path) => relative(root, path)).sort();
}

test("a scan reports new files and changed units, and not their unchanged siblings", async () => {
  const files = { "new.md": "", "notes/new.md": "", "node_modules/a/index.js": "changed" };
  expect(await scanAfter((root) => writeFiles(root, files))).toEqual(["new.md", "node_modules", "notes/new.md"]);
});

test("a scan reports the unchanged files of a directory that was moved", async () => {
  const paths = await scanAfter((root) => renameSync(join(root, "archive/deep"), join(root, "notes/moved")));
  expect(paths).toEqual(["notes/moved/old.md"]);
});

test.runIf(process.platform === "linux")("a scan reports the directory of a name that is not UTF-8", async () => {
  const paths = await scanAfter((root) => {
    mkdirSync(join(root, "out"));
    writeFileSync(Buffer.concat([Buffer.from(`${root}/out/`), Buffer.from([0xff])]), "");
  });
  expect(paths).toEqual(["out"]);
});

test.runIf(process.platform === "linux")("an earlier process with a live process's PID counts as exited", () => {
  const processId = getProcessId(process.pid);
  expect([hasExited(processId), hasExited(`${processId}0`)]).toEqual([false, true]);
});
