import type { ArgumentRole, Behaviour, ProgramDescriptor } from "./descriptor.ts";

/** A descriptor, indexed for argument parsing. */
export interface Grammar {
  readonly descriptor: ProgramDescriptor;
  readonly behaviour: Behaviour;
  readonly flags: ReadonlyMap<string, ArgumentRole | "switch">;
  readonly variants: readonly (readonly [flags: readonly string[], Behaviour])[];
  /** Every role that some argument may have. */
  readonly roles: ReadonlySet<ArgumentRole>;
  /** No argument can make the program access anything but file names and metadata. */
  readonly isInert: boolean;
  /** No argument can make the program do more than read files. */
  readonly isReadOnly: boolean;
  getSubcommand(name: string): Grammar | undefined;
}

const INERT_ROLES: readonly ArgumentRole[] = ["value", "account", "ambiguous", "text", "list"];
const READ_ONLY_ROLES: readonly ArgumentRole[] = [...INERT_ROLES, "read", "tree"];

const grammarCache = new WeakMap<ProgramDescriptor, Grammar>();

export function getGrammar(descriptor: ProgramDescriptor): Grammar {
  return grammarCache.getOrInsertComputed(descriptor, compileGrammar);
}

/** Returns the role of each flag: those inherited from `parent`, overridden by those of `descriptor`. */
function compileFlags(
  descriptor: ProgramDescriptor,
  variants: Grammar["variants"],
  parent: Grammar | undefined,
): Grammar["flags"] {
  const flags = new Map(parent?.descriptor.flagsFirst ? [] : parent?.flags);
  for (const flag of variants.flatMap(([names]) => names)) flags.getOrInsert(flag, "switch");
  for (const flag of descriptor.switches?.split(" ") ?? []) flags.set(flag, "switch");
  for (const [role, names] of Object.entries(descriptor.flags ?? {}) as [ArgumentRole, string][]) {
    for (const flag of names.split(" ")) flags.set(flag, role);
  }
  return flags;
}

function compileGrammar(descriptor: ProgramDescriptor, parent?: Grammar): Grammar {
  const variants = Object.entries(descriptor.when ?? {}).map(
    ([names, variant]) => [names.split(" "), variant] as const,
  );
  const flags = compileFlags(descriptor, variants, parent);
  const behaviours = [descriptor, ...variants.map(([, variant]) => variant)];
  const roles = new Set(
    [
      ...flags.values(),
      ...behaviours.flatMap(({ operands = [], last }) => (last ? [...operands, last] : operands)),
    ].filter((role) => role !== "switch"),
  );
  const hasNoEffect =
    descriptor.anyFlag === true &&
    !descriptor.commands &&
    behaviours.every(({ does, edits }) => !edits && (does ?? "nothing") === "nothing");
  const subcommands = new Map<string, ProgramDescriptor | { readonly grammar: Grammar }>();
  for (const [names, child] of Object.entries(descriptor.commands ?? {})) {
    for (const name of names.split(" ")) subcommands.set(name, child);
  }
  const grammar: Grammar = {
    descriptor,
    behaviour: { does: descriptor.commands ? "run" : "nothing", records: parent?.behaviour.records, ...descriptor },
    flags,
    variants,
    roles,
    isInert: hasNoEffect && roles.values().every((role) => INERT_ROLES.includes(role)),
    isReadOnly: hasNoEffect && roles.values().every((role) => READ_ONLY_ROLES.includes(role)),
    getSubcommand(name) {
      const child = subcommands.get(name);
      if (!child || "grammar" in child) return child?.grammar;
      const compiledGrammar = compileGrammar(child, grammar);
      subcommands.set(name, { grammar: compiledGrammar });
      return compiledGrammar;
    },
  };
  return grammar;
}
