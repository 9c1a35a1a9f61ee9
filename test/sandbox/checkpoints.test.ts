import {
  chmodSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MAX_CHECKPOINT_FILE_BYTES } from "../../src/sandbox/checkpoints.ts";
import { CheckpointError, Checkpoints } from "../../src/sandbox/index.ts";
import { createDirectory, runShell, writeFiles } from "./helpers.ts";

function createCheckpoints(directory: string = createDirectory()): Checkpoints {
  const checkpoints = new Checkpoints({ directory });
  onTestFinished(() => checkpoints.close());
  return checkpoints;
}

test("deleted files return byte for byte, whatever their repositories say", async () => {
  const files = { ".gitignore": "*", ".gitattributes": "* text ident", "a\nb": "$Id: 1$\r\n", "nested/run": "run" };
  const root = createDirectory(files);
  await runShell("git init -q . && git init -q nested", root);
  chmodSync(join(root, "nested/run"), 0o755);
  symlinkSync("nested/run", join(root, "link"));
  const checkpoints = createCheckpoints();
  const id = await checkpoints.create([root]);
  expect(readdirSync(join(root, ".git"))).not.toContain("index");
  rmSync(root, { recursive: true });
  expect((await checkpoints.restore(id, [root])).skipped).toEqual([]);
  for (const [path, content] of Object.entries(files)) expect(readFileSync(join(root, path), "utf8")).toBe(content);
  expect(readlinkSync(join(root, "link"))).toBe("nested/run");
  expect(statSync(join(root, "nested/run")).mode & 0o100).toBe(0o100);
});

test("dependency trees, unreadable files and large files are not stored", async () => {
  const root = createDirectory({ "node_modules/a.js": "a", ".env": "a", large: "", small: "a" });
  truncateSync(join(root, "large"), MAX_CHECKPOINT_FILE_BYTES + 1);
  const checkpoints = createCheckpoints();
  const id = await checkpoints.create([root], (path) => path.endsWith(".env"));
  rmSync(root, { recursive: true });
  expect(await checkpoints.restore(id, [root, join(root, "large")])).toMatchObject({
    restored: [join(root, "small")],
    skipped: [{ path: join(root, "large") }],
  });
});

test("restore overwrites nothing and follows no link", async () => {
  const [root, outside] = [createDirectory({ kept: "old", "directory/file": "old", link: "old" }), createDirectory()];
  const checkpoints = createCheckpoints();
  const id = await checkpoints.create([root]);
  await runShell(`printf new >kept; rm -r directory link; ln -s ${outside} directory; ln -s ${outside}/a link`, root);
  expect((await checkpoints.restore(id, [root])).restored).toEqual([]);
  expect(readFileSync(join(root, "kept"), "utf8")).toBe("new");
  expect(readdirSync(outside)).toEqual([]);
});

test("each checkpoint keeps its own version, for a later instance too", async () => {
  const [root, directory] = [createDirectory({ a: "first", b: "file" }), createDirectory()];
  const checkpoints = createCheckpoints(directory);
  const firstId = await checkpoints.create([root]);
  rmSync(join(root, "b"));
  writeFiles(root, { a: "later", "b/c": "nested" });
  const secondId = await checkpoints.create([root]);
  await checkpoints.close();
  rmSync(root, { recursive: true });
  const reopened = createCheckpoints(directory);
  await reopened.restore(secondId, [root]);
  expect(["a", "b/c"].map((path) => readFileSync(join(root, path), "utf8"))).toEqual(["later", "nested"]);
  rmSync(join(root, "a"));
  await reopened.restore(firstId, [join(root, "a")]);
  expect(readFileSync(join(root, "a"), "utf8")).toBe("first");
});

test("prune removes only expired checkpoints, and later ones are complete", async () => {
  const root = createDirectory({ a: "content" });
  const checkpoints = createCheckpoints();
  const id = await checkpoints.create([root]);
  await checkpoints.prune(3_600_000);
  expect((await checkpoints.restore(id, [root])).skipped).toHaveLength(1);
  await checkpoints.prune(0);
  await expect(checkpoints.restore(id, [root])).rejects.toThrow(CheckpointError);
  const laterId = await checkpoints.create([root]);
  rmSync(join(root, "a"));
  expect((await checkpoints.restore(laterId, [root])).restored).toEqual([join(root, "a")]);
});
