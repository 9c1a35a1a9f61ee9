import { once } from "node:events";

interface Frame {
  readonly type: string;
  readonly ok?: boolean;
  readonly payload?: unknown;
  readonly error?: unknown;
}

const PROTOCOL_VERSION = 4;

/** Calls `method` over the Gateway's WebSocket with the admin scope, as the Control UI and the TUI do. */
export async function callAsOperator(port: number, token: string, method: string, params: object): Promise<unknown> {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  const sendRequest = (name: string, fields: object): Promise<unknown> =>
    new Promise((resolve, reject) => {
      socket.onclose = ({ reason }) => reject(new Error(`The Gateway closed the connection during ${name}: ${reason}`));
      socket.onmessage = ({ data }) => {
        const frame: Frame = JSON.parse(data);
        if (frame.type !== "res") return;
        if (frame.ok) resolve(frame.payload);
        else reject(new Error(JSON.stringify(frame.error)));
      };
      socket.send(JSON.stringify({ type: "req", id: name, method: name, params: fields }));
    });
  try {
    // The Gateway opens with a challenge.
    await once(socket, "message");
    await sendRequest("connect", {
      minProtocol: PROTOCOL_VERSION,
      maxProtocol: PROTOCOL_VERSION,
      client: { id: "gateway-client", mode: "backend", version: "1", platform: process.platform },
      role: "operator",
      scopes: ["operator.admin"],
      auth: { token },
    });
    return await sendRequest(method, params);
  } finally {
    socket.close();
  }
}
