import type { ToolDescriptor } from "../../actions/tools/descriptor.ts";

/** Tools that call the Gateway accept another Gateway's URL, or an operator token. */
export const REDIRECT_CONDITIONS = [
  { if: { param: "gatewayUrl" }, sends: { to: "gatewayUrl", as: "site", otherwise: "nobody" } },
  { if: { param: "gatewayToken" }, administers: "guard" },
] as const satisfies ToolDescriptor["when"];
