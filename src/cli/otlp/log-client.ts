import { STATUS_CODES } from "node:http";
import { hostname } from "node:os";
import { DiagLogLevel, diag, type HrTime, SeverityNumber } from "@opentelemetry/api";
import { OTLPLogExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import type { ExportedEvent } from "../../forensics/export.ts";
import { toSafeJson } from "../../presentation/json.ts";

type LogRecord = Parameters<OTLPLogExporter["export"]>[0][number];

/** Why a batch was not acknowledged. `reason` has no part of the URL, the headers or the response's text. */
export interface SendFailure {
  readonly kind: "transient" | "permanent" | "too-large";
  readonly reason: string;
}

const SCOPE = { name: "provenance-guard" };
const REJECTED_COUNT_PATTERN = /^Received Partial Success.*?"rejectedLogRecords":"?(\d+)/s;
const AUTHENTICATION_HINT = "; check the credentials in the URL or in OTEL_EXPORTER_OTLP_HEADERS";
const HINTS_BY_STATUS: Readonly<Record<number, string>> = {
  401: AUTHENTICATION_HINT,
  403: AUTHENTICATION_HINT,
  404: "; check the URL's path, which is usually /v1/logs",
};

function toHrTime(epochMs: number): HrTime {
  return [Math.floor(epochMs / 1_000), Math.floor((epochMs % 1_000) * 1_000_000)];
}

function toLogRecord(event: ExportedEvent, resource: LogRecord["resource"]): LogRecord {
  const decision = event.type === "decision" ? event : undefined;
  const severityText = decision && decision.verdict !== "allow" ? "WARN" : "INFO";
  const attributes = {
    "log.record.uid": event.chain,
    "provenance_guard.seq": event.seq,
    "provenance_guard.type": event.type,
    "provenance_guard.session": "session" in event ? event.session : undefined,
    "provenance_guard.verdict": decision?.verdict,
    "provenance_guard.told": decision?.told,
    "provenance_guard.rule": decision?.rule,
  };
  return {
    hrTime: toHrTime(event.at),
    hrTimeObserved: toHrTime(Date.now()),
    severityText,
    severityNumber: SeverityNumber[severityText],
    eventName: `provenance_guard.${event.type}`,
    body: toSafeJson(event),
    attributes: Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined)),
    droppedAttributesCount: 0,
    resource,
    instrumentationScope: SCOPE,
  };
}

/** `error.code` is an HTTP status, a Node.js error code, or absent after a timeout and after 429, 502, 503 or 504. */
function classifyError(error: Error & { code?: number | string }): SendFailure {
  const { code } = error;
  if (code === undefined) return { kind: "transient", reason: "it is unavailable, or did not answer in time" };
  if (typeof code === "string") {
    const isNetworkError = code === "ECONNRESET" || ("syscall" in error && code !== "EPROTO");
    return { kind: isNetworkError ? "transient" : "permanent", reason: `the request failed with ${code}` };
  }
  const reason = `it answered ${code} ${STATUS_CODES[code] ?? ""}${HINTS_BY_STATUS[code] ?? ""}`;
  if (code === 413) return { kind: "too-large", reason };
  return { kind: code === 408 || code >= 500 ? "transient" : "permanent", reason };
}

/** Sends events to one OTLP/HTTP endpoint, one batch at a time. The exporter reads the standard `OTEL_` variables. */
export class LogClient implements AsyncDisposable {
  readonly #exporter: OTLPLogExporter;
  readonly #resource = resourceFromAttributes({ "service.name": SCOPE.name, "host.name": hostname() }).merge(
    detectResources({ detectors: [envDetector] }),
  );
  #rejectedCount = 0;

  constructor(endpoint: URL) {
    this.#exporter = new OTLPLogExporter({ url: endpoint.href });
    // The exporter reports a partially rejected batch as a success, and the rejection only as a diagnostic warning.
    const readDiagnostic = (...parts: unknown[]): void => {
      this.#rejectedCount += Number(REJECTED_COUNT_PATTERN.exec(parts.join(" "))?.[1] ?? 0);
    };
    const logger = { error: readDiagnostic, warn: readDiagnostic, info() {}, debug() {}, verbose() {} };
    diag.setLogger(logger, DiagLogLevel.WARN);
  }

  /** Resolves to `undefined` once the endpoint has acknowledged all of `events`. */
  async sendEvents(events: readonly ExportedEvent[]): Promise<SendFailure | undefined> {
    this.#rejectedCount = 0;
    const records = events.map((event) => toLogRecord(event, this.#resource));
    const { error } = await new Promise<{ error?: Error }>((resolve) => this.#exporter.export(records, resolve));
    if (error) return classifyError(error);
    return this.#rejectedCount > 0
      ? { kind: "permanent", reason: `it rejected ${this.#rejectedCount} of them` }
      : undefined;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    diag.disable();
    await this.#exporter.shutdown();
  }
}
