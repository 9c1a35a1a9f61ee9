import { linkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ChangeTracker } from "../../src/sandbox/index.ts";
import { TreeIndex } from "../../src/sandbox/tree-index.ts";
import { createDirectory, runShell, writeFiles } from "./helpers.ts";

const NO_CHANGES = { created: [], modified: [], deleted: [], unknown: [] };
const tracker = new ChangeTracker();

/** Returns the changes that `command` makes, as sorted paths relative to `root`. */
async function trackCommand(command: string, root: string) {
  const tracking = await tracker.start([root]);
  await runShell(command, root);
  const { unknown, ...lists } = await tracking.finish();
  const entries = Object.entries(lists).map(([name, paths]) => [
    name,
    paths.map((path) => path.slice(root.length + 1)).sort(),
  ]);
  return { ...Object.fromEntries(entries), unknown };
}

test("created, modified and deleted files are listed exactly", async () => {
  const root = createDirectory({ same: "a", edited: "a", removed: "a", "old/deep/file": "a" });
  const command = "cat same; printf b >edited; rm removed; mv old new; touch transient; rm transient; ln -s same link";
  expect(await trackCommand(command, root)).toEqual({
    created: ["link", "new/deep/file"],
    modified: ["edited"],
    deleted: ["old/deep/file", "removed"],
    unknown: [],
  });
  expect(await trackCommand("echo >>new/deep/file", root)).toEqual({ ...NO_CHANGES, modified: ["new/deep/file"] });
});

test("a restored mtime hides no change, and a future mtime or a touched directory invents none", async () => {
  const root = createDirectory({ a: "a", "directory/future": "a" });
  await runShell("touch -t 203701010000 a directory/future", root);
  const command = "printf b >a; touch -t 203701010000 a; touch directory";
  expect(await trackCommand(command, root)).toEqual({ ...NO_CHANGES, modified: ["a"] });
});

test("a recreated directory or root is still followed", async () => {
  const root = createDirectory({ "a/file": "a" });
  expect(await trackCommand("rm -r a; mkdir a", root)).toEqual({ ...NO_CHANGES, deleted: ["a/file"] });
  expect(await trackCommand("touch a/new", root)).toEqual({ ...NO_CHANGES, created: ["a/new"] });
  expect(await trackCommand(`rm -r ${root}; mkdir ${root}`, root)).toEqual({ ...NO_CHANGES, deleted: ["a/new"] });
  expect(await trackCommand("touch b", root)).toEqual({ ...NO_CHANGES, created: ["b"] });
});

test("a burst of 20,000 files is complete, and the next command changes nothing", async () => {
  const root = createDirectory();
  expect((await trackCommand("seq 20000 | xargs touch", root)).created).toHaveLength(20_000);
  expect(await trackCommand("ls", root)).toEqual(NO_CHANGES);
});

test("overlapping trackings each start from their own state", async () => {
  const root = createDirectory();
  const first = await tracker.start([root]);
  writeFiles(root, { a: "a" });
  const second = await tracker.start([root]);
  writeFiles(root, { a: "longer" });
  expect(await first.finish()).toEqual({ ...NO_CHANGES, created: [join(root, "a")] });
  expect(await second.finish()).toEqual({ ...NO_CHANGES, modified: [join(root, "a")] });
});

test("an exhaustive read finds a write through a hard link elsewhere", async () => {
  const [root, outside] = [createDirectory({ a: "a" }), createDirectory()];
  linkSync(join(root, "a"), join(outside, "a"));
  const tracking = await tracker.start([root]);
  writeFiles(outside, { a: "longer" });
  expect(await tracking.finish({ depth: "exhaustive" })).toEqual({ ...NO_CHANGES, modified: [join(root, "a")] });
});

test("a root over the entry limit is unknown, not unchanged", async () => {
  const index = new TreeIndex(2);
  onTestFinished(() => index.close());
  const root = createDirectory({ a: "" });
  const unknown = [{ path: root, cause: `${root} has more than 2 entries` }];
  const tracking = await new ChangeTracker(index).start([root]);
  writeFiles(root, { b: "", c: "" });
  expect(await tracking.finish()).toEqual({ ...NO_CHANGES, unknown });
  expect(await (await new ChangeTracker(index).start([root])).finish()).toEqual({ ...NO_CHANGES, unknown });
});
