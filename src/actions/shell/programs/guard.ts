import type { ProgramDescriptor } from "../descriptor.ts";

/** The guard's own CLI. */
export const GUARD_CLI_DESCRIPTOR: ProgramDescriptor = {
  does: "interpret",
  switches: "--json",
  flags: { list: "--ledger" },
  commands: {
    "why timeline replay suggest verify export status doctor rules": {
      does: "account",
      switches: "-f --follow --all",
      flags: {
        value: "-n --limit --preset --since --until --session --kind --verdict --from",
        read: "--policy",
        write: "-o --out --output",
      },
    },
    "set-aside forget import off pause shadow trust allow preset": { does: "guard", anyFlag: true },
  },
};
