import type { IncomingMessage, ServerResponse } from "node:http";
import type { PluginApi } from "../api.ts";

export type RouteHandler = (request: IncomingMessage, response: ServerResponse) => boolean;

interface TabDescriptor {
  readonly surface: "tab";
  readonly id: string;
  readonly label: string;
  readonly description: string;
  readonly icon: string;
  readonly group: "control" | "agent";
  /** The URL of the tab's frame. */
  readonly path: string;
  /** The host sends the descriptor only to connections that have these scopes. */
  readonly requiredScopes: readonly string[];
}

/** The part of OpenClaw's plugin API that only the Control UI tab uses. */
export interface ControlUiApi extends PluginApi {
  readonly rootDir: string;
  readonly session: { readonly controls: { registerControlUiDescriptor(descriptor: TabDescriptor): void } };
  registerHttpRoute(route: { path: string; auth: "gateway"; match: "exact"; handler: RouteHandler }): void;
}
