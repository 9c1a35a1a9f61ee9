import { generateExportLines } from "../forensics/export.ts";
import { type ReadOptions, streamEvents, withLedger } from "./ledger-access.ts";

export interface ExportOptions extends ReadOptions {
  readonly from?: number;
  readonly otlp?: string;
  readonly follow?: boolean;
}

export async function runExport(options: ExportOptions): Promise<void> {
  if (options.otlp !== undefined) return (await import("./otlp/export-logs.ts")).exportLogs(options.otlp, options);
  return withLedger(options, (ledger) =>
    streamEvents(
      ledger,
      options.from ?? 1,
      (from) => generateExportLines(ledger, from),
      options.follow ? () => ledger.refreshSnapshot() : undefined,
    ),
  );
}
