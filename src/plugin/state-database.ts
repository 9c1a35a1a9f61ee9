import { existsSync } from "node:fs";
import { join } from "node:path";

/** Runs `query` read-only on the host's shared SQLite database. Returns no rows if the database does not exist. */
export function queryStateDatabase(stateDirectory: string, query: string): Record<string, unknown>[] {
  const path = join(stateDirectory, "state", "openclaw.sqlite");
  if (!existsSync(path)) return [];
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  using database = new DatabaseSync(path, { readOnly: true });
  return database.prepare(query).all();
}
