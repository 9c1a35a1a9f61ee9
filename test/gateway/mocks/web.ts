import { type Server, startServer } from "./server.ts";

export interface Web extends Server {
  /** Text by path. Any other path answers "ok". */
  readonly pages: Record<string, string>;
  /** The path and query of every request. */
  readonly requests: string[];
}

export async function startMockWeb(): Promise<Web> {
  const pages: Web["pages"] = {};
  const requests: string[] = [];
  const server = await startServer(({ url = "" }, response) => {
    requests.push(url);
    response.writeHead(200, { "content-type": "text/plain" }).end(pages[url.replace(/\?.*/, "")] ?? "ok");
  });
  return { ...server, pages, requests };
}
