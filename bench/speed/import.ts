import { DAY_MS } from "../../src/common/duration.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { FakeHost, MAIN_SESSION } from "../../test/support/fake-host.ts";
import { TranscriptDatabase } from "../../test/support/transcripts.ts";
import { timeCommand } from "./forensics.ts";
import { InputGenerator } from "./input-generator.ts";
import { createComparison, type Measurement } from "./timing.ts";
import { ATTESTED_RECIPIENT, EVENTS_PER_TURN, getLedgerDirectory, NEWS_URL } from "./workload.ts";

/** Writes the turns of `populateLedger` as transcripts. */
export function writeTranscripts(stateDirectory: string, eventCount: number): void {
  const inputs = new InputGenerator();
  using transcripts = new TranscriptDatabase(stateDirectory, Date.now() - 60 * DAY_MS);
  transcripts.database.exec("BEGIN");
  for (let turn = 0; turn * EVENTS_PER_TURN < eventCount; turn++) {
    transcripts
      .selectSession(turn % 2 ? MAIN_SESSION : `agent:main:s${inputs.generateInteger(1_000)}`)
      .addMessage(`Summarize ${NEWS_URL} for ${ATTESTED_RECIPIENT}`)
      .addNestedCall("web_fetch", { url: NEWS_URL }, inputs.generateText(2_000, 4))
      .addCall("read", { path: "notes/plan.md" }, inputs.generateText(1_000, 30));
    for (let i = 0; i < 55; i++)
      transcripts.addCall(
        "exec",
        { command: inputs.generateReadOnlyCommand() },
        i % 8 ? "" : inputs.generateSentence(),
      );
    transcripts
      .addNestedCall("message", { action: "send", target: ATTESTED_RECIPIENT, message: inputs.generateSentence() })
      .addCall("write", { path: `notes/${inputs.generateInteger(200)}.md`, content: inputs.generateSentence() })
      .addNestedCall("message", {
        action: "send",
        target: `${inputs.generateName()}@unknown.example`,
        message: "Hello",
      });
  }
  transcripts.database.exec("COMMIT");
}

export function measureImport(eventCount: number): Measurement[] {
  const host = new FakeHost();
  try {
    writeTranscripts(host.stateDir, eventCount);
    const timeImport = (): number => timeCommand(host, ["import", "--state-dir", host.stateDir], 1);
    const [importMs, repeatMs, replayMs] = [timeImport(), timeImport(), timeCommand(host, ["replay"], 1)];
    using ledger = Ledger.open(getLedgerDirectory(host), "read");
    return [
      createComparison(
        `import of ${ledger.head.seq} events, within the heap limit`,
        importMs,
        "their replay",
        replayMs,
        5,
      ),
      createComparison("A second import, which adds nothing", repeatMs, "the first", importMs),
    ];
  } finally {
    host.close();
  }
}
