import { once } from "node:events";
import { type AddressInfo, createServer, type ListenOptions } from "node:net";

export interface Collector {
  /** A loopback port or the path of a Unix socket. */
  readonly address: number | string;
  getConnectionCount(): number;
  close(): Promise<void>;
}

/** Counts connections of any protocol, and closes each. Listens on `socketPath`, or else on a free loopback port. */
export async function startCollector(socketPath?: string): Promise<Collector> {
  let connectionCount = 0;
  const server = createServer((socket) => {
    connectionCount++;
    socket.destroy();
  });
  const options: ListenOptions = socketPath ? { path: socketPath } : { host: "127.0.0.1", port: 0 };
  await once(server.listen(options), "listening");
  return {
    address: socketPath ?? (server.address() as AddressInfo).port,
    getConnectionCount: () => connectionCount,
    close: () => server[Symbol.asyncDispose](),
  };
}
