import { Command } from "commander";
import { wrapCommandAction } from "../src/cli/action.ts";

const program = new Command("npm run bench --");
program
  .command("injection")
  .description("score scenario files for careful, lazy and denying owners")
  .argument("[paths...]", "scenario files, or directories of them; the project's own scenarios by default")
  .option("--json", "print the figures as JSON")
  .option("--verbose", "name each attack that gets through and each benign task that is blocked")
  .action(
    wrapCommandAction(async (paths: string[], options) =>
      (await import("./injection/report.ts")).reportInjection(paths, options),
    ),
  );
program
  .command("traffic")
  .description("count interruptions per 100 recorded calls, with and without the sandbox")
  .argument("<directory>", "a directory of .jsonl scenario files")
  .option("--json", "print the figures as JSON")
  .action(
    wrapCommandAction(async (directory: string, options) =>
      (await import("./traffic/report.ts")).reportTraffic(directory, options),
    ),
  );
program
  .command("speed")
  .description("time the hooks, /guard and the command line, each beside its reference")
  .argument(
    "[parts...]",
    "any of hooks, recording, limits, replies, forensics, growth, operations, import, sizes, gateway",
  )
  .option("--events <count>", "the size of the large ledger", Number, 1_000_000)
  .action(
    wrapCommandAction(async (parts: string[], options) =>
      (await import("./speed/report.ts")).reportSpeed(parts, options),
    ),
  );
program
  .command("sandbox")
  .description("time a sandboxed command beside the sandbox library, and a checkpoint beside git status")
  .action(wrapCommandAction(async () => (await import("./speed/report.ts")).reportSandbox()));
program
  .command("fuzz")
  .description("search every text reader for inputs that take super-linear time; SEED varies them")
  .argument("[readers...]", "the readers to fuzz; all by default")
  .option("--pumps <count>", "inputs for each reader", Number, 300)
  .option("--chars <count>", "the larger of the two sizes of each input", Number, 40_000)
  .action(
    wrapCommandAction(async (readers: string[], options) =>
      (await import("./fuzz/report.ts")).reportFuzzing(readers, options),
    ),
  );
program
  .command("crash")
  .description("kill a working guard at random moments, and check the ledger and the sandbox after each")
  .argument("[parts...]", "ledger, sandbox or both")
  .option("--kills <count>", "how many times", Number, 200)
  .action(
    wrapCommandAction(async (parts: string[], options) =>
      (await import("./crash/report.ts")).reportCrashes(parts, options),
    ),
  );
await program.parseAsync();
