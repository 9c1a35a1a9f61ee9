import type { Command } from "commander";
import { PLUGIN_ID } from "./api.ts";
import type { ControlUiApi } from "./control-ui/api.ts";
import { registerControlUi } from "./control-ui/register.ts";
import { registerPlugin } from "./register.ts";

const CLI_COMMAND_DESCRIPTOR = {
  name: "guard",
  description: "Inspect Provenance Guard's ledger",
  hasSubcommands: true,
};

/** The plugin entry point. Registers the hooks, the Control UI tab and the `openclaw guard` CLI. */
export default {
  id: PLUGIN_ID,
  register(api: ControlUiApi): void {
    api.registerCli(
      async ({ program }: { program: Command }) => {
        const { addOpenClawCommands } = await import("./cli/commands.ts");
        addOpenClawCommands(
          program.command(CLI_COMMAND_DESCRIPTOR.name).description(CLI_COMMAND_DESCRIPTOR.description),
          api.runtime.state.resolveStateDir(),
        );
      },
      { descriptors: [CLI_COMMAND_DESCRIPTOR] },
    );
    // This mode only lists commands, and has no runtime.
    if (api.registrationMode === "cli-metadata") return;
    registerPlugin(api);
    registerControlUi(api);
  },
};
