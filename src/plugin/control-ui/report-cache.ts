import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { MINUTE_MS } from "../../common/duration.ts";
import type { LiveStatus } from "../../forensics/report/report-data.ts";
import { getDatabaseFileVersion } from "../../storage/ledger-directory.ts";

const BUILD_TIMEOUT_MS = 5 * MINUTE_MS;
const MAX_OUTPUT_BYTES = 1 << 27;
/** Grants expire and memory files change with no event, so older data is rebuilt even if the ledger is unchanged. */
const MAX_AGE_MS = 5 * MINUTE_MS;
/** After a build, none starts for this multiple of its duration, which bounds the share of a core that builds use. */
const COOLDOWN_FACTOR = 2;

export interface ReportBuild extends LiveStatus {
  /** Absent until the first build ends, and after a build that failed. */
  readonly dataJson?: string;
}

/**
 * Builds the data in a child process, which keeps the scan off the Gateway's event loop. A worker thread would open a
 * second LMDB handle in the Gateway's process, which can deadlock it.
 */
export async function buildDataInChildProcess(packageDirectory: string, ledgerDirectory: string): Promise<string> {
  const args = [join(packageDirectory, "entry", "report-data.js"), ledgerDirectory];
  const options = { timeout: BUILD_TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
  return (await promisify(execFile)(process.execPath, args, options)).stdout;
}

/** Holds the latest build. It reads only the database file's metadata, and runs at most one build at a time. */
export class ReportCache {
  readonly #ledgerDirectory: string;
  readonly #buildData: () => Promise<string>;
  #build: ReportBuild = { version: "loading" };
  /** The database file's version when `#build` started. */
  #fileVersion?: string;
  #expiresAt = 0;
  #cooldownEnd = 0;

  constructor(ledgerDirectory: string, buildData: () => Promise<string>) {
    this.#ledgerDirectory = ledgerDirectory;
    this.#buildData = buildData;
  }

  async #rebuild(): Promise<void> {
    const startedAt = performance.now();
    this.#cooldownEnd = Infinity;
    try {
      const dataJson = await this.#buildData();
      this.#build = { version: hash("sha256", dataJson), dataJson };
      this.#expiresAt = startedAt + MAX_AGE_MS;
    } catch (cause) {
      const { stderr, message } = cause as Error & { stderr?: string };
      const error = `The report cannot be built. ${stderr?.trim() || message}`;
      this.#build = { version: hash("sha256", error), error };
      this.#expiresAt = 0;
    }
    const finishedAt = performance.now();
    this.#cooldownEnd = finishedAt + COOLDOWN_FACTOR * (finishedAt - startedAt);
  }

  /** Returns the latest finished build, and starts another in the background if that one is out of date. */
  getBuild(): ReportBuild {
    const now = performance.now();
    const fileVersion = getDatabaseFileVersion(this.#ledgerDirectory);
    if (now >= this.#cooldownEnd && (fileVersion !== this.#fileVersion || now >= this.#expiresAt)) {
      this.#fileVersion = fileVersion;
      void this.#rebuild();
    }
    return this.#build;
  }
}
