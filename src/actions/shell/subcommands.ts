import { CLASS_BY_VERB } from "../tools/infer/vocabulary.ts";
import type { ProgramDescriptor, ProgramTable } from "./descriptor.ts";

const vocabularyCache = new WeakMap<ProgramTable, ReadonlySet<string>>();

function listSubcommands({ commands = {} }: ProgramDescriptor): string[] {
  return Object.entries(commands).flatMap(([names, child]) => [...names.split(" "), ...listSubcommands(child)]);
}

/**
 * The number of leading `words` that are a common verb or a subcommand of one of `programs`. Any other operand of a
 * program without a descriptor may be a password or text.
 */
export function countKnownSubcommands(words: readonly string[], programs: ProgramTable): number {
  if (words.length === 0) return 0;
  const vocabulary = vocabularyCache.getOrInsertComputed(
    programs,
    () => new Set([...CLASS_BY_VERB.keys(), ...Object.values(programs).flatMap(listSubcommands)]),
  );
  const index = words.findIndex((word) => !vocabulary.has(word.toLowerCase()));
  return index < 0 ? words.length : index;
}

/** Whether `text`, the first word of a command, has the syntax of a program's name or path. */
export function isProgramName(text: string): boolean {
  return /^(?:[\w.+@:~[-]+|(?:[~.]{0,2}\/|[\w.@-]+\/)\S*)$/.test(text);
}
