import { constants, type FileHandle, mkdir, open } from "node:fs/promises";

const DIRECTORY_FLAGS = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/**
 * Calls `operation` with an alias of the real path `path`, after creating its missing ancestors. It fails if an
 * ancestor is a symbolic link. On Linux each component is opened relative to its parent's descriptor, so a concurrent
 * swap cannot redirect the alias.
 */
export async function withParentDirectory<Result>(
  path: string,
  operation: (alias: string) => Promise<Result>,
): Promise<Result> {
  const components = path.split("/").slice(1);
  const name = components.pop();
  const handles: FileHandle[] = [];
  let parent = "";
  try {
    for (const component of components) {
      const directory = `${parent}/${component}`;
      // `open` reports any failure that matters.
      await mkdir(directory).catch(() => undefined);
      const handle = await open(directory, DIRECTORY_FLAGS);
      handles.push(handle);
      parent = process.platform === "linux" ? `/proc/self/fd/${handle.fd}` : directory;
    }
    return await operation(`${parent}/${name}`);
  } finally {
    await Promise.all(handles.map((handle) => handle.close()));
  }
}
