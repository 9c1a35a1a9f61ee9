import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { type Server, startServer } from "./server.ts";

export const PACKAGE_NAME = "tide-tables";

export interface Registry extends Server {
  /** The method and path of every request. */
  readonly requests: string[];
}

/** Starts an npm registry whose only package is `fixtures/tide-tables`. */
export async function startMockRegistry(): Promise<Registry> {
  const tarball = execFileSync("tar", ["-cz", "-C", join(import.meta.dirname, "../fixtures"), PACKAGE_NAME]);
  const tarballPath = `/${PACKAGE_NAME}/-/${PACKAGE_NAME}-1.0.0.tgz`;
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const requests: string[] = [];
  const server: Server = await startServer(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    if (url === tarballPath) return response.end(tarball);
    if (url !== `/${PACKAGE_NAME}`) return response.writeHead(404).end("{}");
    const version = { name: PACKAGE_NAME, version: "1.0.0", dist: { tarball: server.url + tarballPath, integrity } };
    const packument = { name: PACKAGE_NAME, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } };
    return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(packument));
  });
  return { ...server, requests };
}
