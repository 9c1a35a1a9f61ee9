import { Packr } from "msgpackr";
import { decodeOrThrow } from "./errors.ts";

/** Plain MessagePack maps, so that a record decodes without shared structures. */
const packr = new Packr({ useRecords: false, variableMapSize: true, skipValues: [undefined] });

export function encodeMessagePack(value: unknown): Buffer {
  return packr.pack(value);
}

export function decodeMessagePack(bytes: Uint8Array): unknown {
  return decodeOrThrow("a stored value", () => packr.unpack(bytes));
}
