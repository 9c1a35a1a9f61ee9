import { runConfigChecks } from "../doctor/checks.ts";
import { applyChange, type ConfigChange, formatChangeCommand } from "../doctor/config-change.ts";
import { checkEnablement } from "../doctor/installation.ts";
import { createOwnerChange } from "../doctor/prompts.ts";
import { HostSettings } from "../settings.ts";

export interface PlannedChange {
  readonly change: ConfigChange;
  /** Why the change is needed. */
  readonly reason: string;
}

export interface ConfigPlan {
  readonly accepted: readonly PlannedChange[];
  readonly declined: readonly PlannedChange[];
  /** The settings after the accepted changes. */
  readonly settings: HostSettings;
}

/**
 * Plans the changes that add `newOwners` and clear doctor's findings. A change can clear or cause other findings, so the
 * checks run again after each. A disruptive change is included only if `confirmDisruption` accepts it.
 */
export async function planChanges(
  initialConfig: unknown,
  newOwners: readonly string[],
  confirmDisruption: (planned: PlannedChange) => Promise<boolean>,
): Promise<ConfigPlan> {
  const accepted: PlannedChange[] = [];
  const declined: PlannedChange[] = [];
  let config = initialConfig;
  const acceptChange = (planned: PlannedChange): void => {
    accepted.push(planned);
    config = applyChange(config, planned.change);
  };
  if (newOwners.length > 0) {
    const reason = `${newOwners.join(", ")} becomes an owner.`;
    acceptChange({ change: createOwnerChange(HostSettings.parse(config), newOwners), reason });
  }
  for (;;) {
    const settings = HostSettings.parse(config);
    const handledCommands = [...accepted, ...declined].map(({ change }) => formatChangeCommand(change));
    const { change, finding: reason = "" } =
      [...checkEnablement(settings), ...runConfigChecks(settings)].find(
        (check) => check.change && !handledCommands.includes(formatChangeCommand(check.change)),
      ) ?? {};
    if (!change) return { accepted, declined, settings };
    if (!change.isDisruptive || (await confirmDisruption({ change, reason }))) acceptChange({ change, reason });
    else declined.push({ change, reason });
  }
}
