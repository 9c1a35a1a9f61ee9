import { Command } from "commander";
import { addOpenClawCommands } from "./cli/commands.ts";
import { findStateDirectory } from "./state-directory.ts";

// `EPIPE` is expected when a consumer such as `head` closes the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

const program = new Command("provenance-guard")
  .description("Sets up the Provenance Guard plugin for OpenClaw, and reads its ledger.")
  .showHelpAfterError("(add --help for usage)")
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : 2));
addOpenClawCommands(program, findStateDirectory());
await program.parseAsync();
