import { styleText } from "node:util";
import type { Verdict } from "../events/event.ts";

const VERDICT_COLOURS = { allow: "green", ask: "yellow", block: "red" } as const;

export const styleDim = (text: string): string => styleText("dim", text);
export const styleBold = (text: string): string => styleText("bold", text);
export const styleVerdict = (verdict: Verdict, text: string): string => styleText(VERDICT_COLOURS[verdict], text);
