import { BoundedMap } from "../../common/bounded-map.ts";
import type { RecordedEvent } from "../../events/event.ts";
import type { LedgerReader } from "../../storage/ledger.ts";

const MAX_CACHED_EVENTS = 4_096;

/**
 * Returns a view of `ledger` whose scan ends at `toSeq`. Its `readEvent` is cached, since many decisions share the steps
 * of one chain, and returns the latest call of a scan without decoding it again.
 */
export function createCachedLedger(ledger: LedgerReader, toSeq: number): LedgerReader {
  const cache = new BoundedMap<number, RecordedEvent>(MAX_CACHED_EVENTS);
  let latestCall: RecordedEvent | undefined;
  const overrides: Partial<LedgerReader> = {
    readEvent(seq) {
      if (seq === latestCall?.seq) return latestCall;
      const cachedEvent = cache.get(seq);
      if (cachedEvent) return cachedEvent;
      const event = ledger.readEvent(seq);
      if (event) cache.set(seq, event);
      return event;
    },
    *readEvents(...args) {
      for (const event of ledger.readEvents(...args)) {
        if (event.seq > toSeq) return;
        if (event.type === "call") latestCall = event;
        yield event;
      }
    },
  };
  return new Proxy(ledger, {
    get(target, name: keyof LedgerReader) {
      const member = overrides[name] ?? target[name];
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}
