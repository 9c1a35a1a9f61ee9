import { symlink, writeFile } from "node:fs/promises";
import { withParentDirectory } from "./parent-directory.ts";

const GIT_LINK_MODE = "120000";
const GIT_EXECUTABLE_MODE = "100755";

/** Creates the real path `path`, with its missing ancestors. It fails if `path` exists or an ancestor is a link. */
export function restoreFile(path: string, gitMode: string, content: Buffer): Promise<void> {
  const mode = gitMode === GIT_EXECUTABLE_MODE ? 0o777 : 0o666;
  return withParentDirectory(path, (alias) =>
    gitMode === GIT_LINK_MODE ? symlink(content, alias) : writeFile(alias, content, { flag: "wx", mode }),
  );
}
