import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Decodes one Protocol Buffers message into the values of each field number. A nested message stays a buffer. */
function decodeFields(bytes) {
  const fields = {};
  let offset = 0;
  const readBytes = (count) => bytes.subarray(offset, (offset += count));
  const readVarint = () => {
    const byte = bytes[offset++];
    return byte < 128 ? byte : byte - 128 + 128 * readVarint();
  };
  const readersByWireType = {
    0: readVarint,
    1: () => readBytes(8).readBigUInt64LE(),
    2: () => readBytes(readVarint()),
    5: () => readBytes(4).readUInt32LE(),
  };
  while (offset < bytes.length) {
    const tag = readVarint();
    (fields[tag >> 3] ??= []).push(readersByWireType[tag & 7]());
  }
  return fields;
}

/** An `AnyValue` that is a string or an integer. */
function decodeValue(bytes) {
  const { 1: strings, 3: integers } = decodeFields(bytes);
  return strings?.[0].toString() ?? integers[0];
}

const decodeAttributes = (pairs) =>
  Object.fromEntries(pairs.map(decodeFields).map(({ 1: [key], 2: [value] }) => [key.toString(), decodeValue(value)]));

/** The log records of an `ExportLogsServiceRequest`, by the field numbers of the OTLP specification. */
function decodeLogRecords(bytes) {
  const { 1: resources, 2: scopes } = decodeFields(decodeFields(bytes)[1][0]);
  return decodeFields(scopes[0])[2]
    .map(decodeFields)
    .map((fields) => ({
      timeMs: Number(fields[1][0] / 1_000_000n),
      severity: fields[3][0].toString(),
      body: decodeValue(fields[5][0]),
      attributes: decodeAttributes(fields[6]),
      eventName: fields[12][0].toString(),
      resource: decodeAttributes(decodeFields(resources[0])[1]),
    }));
}

/**
 * Starts an OTLP/HTTP receiver on a loopback port. `respond` returns, or resolves to, the response to a batch:
 * `{ status, body }`, or nothing to accept it.
 */
export async function startReceiver(respond = () => undefined) {
  const receiver = { url: "", requests: [], records: [], respond, listSeqs, stop, restart };
  const server = createServer(async (request, response) => {
    const records = decodeLogRecords(await buffer(request));
    receiver.requests.push(request);
    const reply = await receiver.respond(records, request);
    if (!reply) receiver.records.push(...records);
    response.writeHead(reply?.status ?? 200).end(reply?.body);
  });
  function listSeqs() {
    return receiver.records.map(({ attributes }) => attributes["provenance_guard.seq"]);
  }
  function stop() {
    server.close().closeAllConnections();
  }
  function restart() {
    return once(server.listen(receiver.url ? new URL(receiver.url).port : 0, "127.0.0.1"), "listening");
  }
  await restart();
  onTestFinished(stop);
  receiver.url = `http://127.0.0.1:${server.address().port}`;
  return receiver;
}
