import { escapeControlCharacters } from "./escape.ts";

function escapeJsonCharacter(character: string): string {
  return character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");
}

/** JSON on one line that parses to the same value, with nothing in it for a terminal or an HTML parser to act on. */
export function toSafeJson(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]|</gu, (character) =>
    character !== "<" && escapeControlCharacters(character) === character ? character : escapeJsonCharacter(character),
  );
}
