import { runImport } from "../../cli/import.ts";
import { getErrorMessage } from "../../guard/fail-closed.ts";
import { styleBold, styleDim } from "../../presentation/ansi.ts";
import { escapeControlCharacters } from "../../presentation/escape.ts";
import { PLUGIN_ENTRY_PATH } from "../api.ts";
import { runDoctor } from "../cli/doctor.ts";
import { readHostConfig } from "../config-files.ts";
import { applyChange, type ConfigChange, formatConfigPath } from "../doctor/config-change.ts";
import { findInstalledPlugin } from "../doctor/installation.ts";
import { checkConfigAndSandbox } from "../doctor/standalone.ts";
import { HostSettings } from "../settings.ts";
import { restoreComments, writeBackups, writeChanges } from "./config-writer.ts";
import { requestRestart, waitForConfigReload } from "./gateway.ts";
import { installPlugin, type OwnPackage, readOwnPackage } from "./install.ts";
import { resolveNewOwners } from "./owner.ts";
import { type ConfigPlan, type PlannedChange, planChanges } from "./plan.ts";
import { Questions } from "./questions.ts";

export interface SetupOptions {
  readonly owner?: readonly string[];
  readonly yes?: boolean;
  readonly dryRun?: boolean;
  readonly import: boolean;
  readonly restart: boolean;
}

interface SetupPlan extends ConfigPlan {
  /** Absent if the host has this version or a later one. */
  readonly packageToInstall?: OwnPackage;
  /** The changes that precede the installation. */
  readonly preparations: readonly ConfigChange[];
}

/** A running Gateway would load a new plugin at once, and so enforce with no owner until it has loaded it again. */
const DISABLE_PLUGIN: ConfigChange = { path: [...PLUGIN_ENTRY_PATH, "enabled"], value: false };

function printLine(text: string, style = (line: string): string => line): void {
  console.log(style(escapeControlCharacters(text)));
}

function printChange({ change: { path, value }, reason }: PlannedChange): void {
  const key = formatConfigPath(path);
  printLine(value === undefined ? `  Remove ${key}` : `  Set ${key} to ${JSON.stringify(value)}`);
  printLine(`    ${reason}`, styleDim);
}

function printPlan({ packageToInstall, accepted, declined }: SetupPlan): void {
  const hasChanges = packageToInstall !== undefined || accepted.length > 0;
  printLine(hasChanges ? "Changes:" : "The plugin is installed, and there is no setting to apply.", styleBold);
  if (packageToInstall)
    printLine(`  Install the plugin ${packageToInstall.version} from ${packageToInstall.directory}`);
  accepted.forEach(printChange);
  if (declined.length > 0) printLine("Skipped, because each removes a feature or someone's access:", styleBold);
  declined.forEach(printChange);
}

async function createPlan(
  stateDirectory: string,
  owners: readonly string[],
  questions?: Questions,
): Promise<SetupPlan> {
  const { config } = readHostConfig(stateDirectory);
  const settings = HostSettings.parse(config);
  const newOwners = await resolveNewOwners(settings, stateDirectory, owners, questions);
  const [ownPackage, installed] = await Promise.all([readOwnPackage(), findInstalledPlugin(settings)]);
  const preparations = installed ? [] : [DISABLE_PLUGIN];
  const configPlan = await planChanges(preparations.reduce(applyChange, config), newOwners, async (planned) => {
    if (!questions) return false;
    printChange(planned);
    return questions.askConfirmation("This removes a feature or someone's access. Include it?", false);
  });
  const isCurrent = installed && installed.version.localeCompare(ownPackage.version, "en", { numeric: true }) >= 0;
  return { ...configPlan, preparations, packageToInstall: isCurrent ? undefined : ownPackage };
}

async function applyPlan(stateDirectory: string, plan: SetupPlan): Promise<void> {
  const { preparations, packageToInstall, accepted, settings } = plan;
  const { files } = readHostConfig(stateDirectory);
  for (const path of writeBackups(files, stateDirectory)) printLine(`Saved a backup as ${path}`);
  try {
    await writeChanges(files, preparations);
    // The host reports an unfinished upgrade if an enabled plugin is configured before it is installed.
    if (packageToInstall) {
      printLine("Installing the plugin. This can take a minute.");
      await installPlugin(packageToInstall);
    }
    if (accepted.length > 0) printLine("Applying the settings.");
    await writeChanges(
      files,
      accepted.map(({ change }) => change),
    );
    await waitForConfigReload(settings);
  } catch (error) {
    printLine("The setup is incomplete. Correct the error, or make the changes above by hand, and run it again.");
    throw error;
  } finally {
    for (const path of restoreComments(files))
      printLine(`OpenClaw rewrote ${path} without its comments. They are in the backup.`);
  }
}

/** A running Gateway loads a new plugin at once, but cancels prompts on Telegram until it restarts. */
async function restartGateway(isPermitted: boolean): Promise<void> {
  const isRestarting = isPermitted && (await requestRestart());
  printLine(
    isRestarting
      ? "The Gateway restarts with the plugin as soon as its current work ends."
      : "The Gateway was not restarted. If it is running, run `openclaw gateway restart`; otherwise it loads the plugin when it starts.",
  );
}

/** The guard works without its history, so a failure does not end the setup. */
async function importTranscripts(): Promise<void> {
  try {
    await runImport({});
  } catch (error) {
    printLine(`The import failed: ${getErrorMessage(error)} Repeat it with \`provenance-guard import\`.`);
  }
}

/** Installs and configures the plugin. Returns doctor's exit status, 0 for a dry run, or 1 if the changes are declined. */
export async function runSetup(stateDirectory: string, options: SetupOptions): Promise<number> {
  using questions = options.yes || options.dryRun ? undefined : new Questions();
  const confirmStep = async (question: string): Promise<boolean> => questions?.askConfirmation(question, true) ?? true;
  const plan = await createPlan(stateDirectory, options.owner ?? [], questions);
  const hasChanges = plan.packageToInstall !== undefined || plan.accepted.length > 0;
  printPlan(plan);
  if (options.dryRun) {
    for (const { name, finding = "It works.", fix } of await checkConfigAndSandbox(plan.settings, stateDirectory))
      printLine(`${name}: ${finding}${fix ? ` Fix: ${fix}` : ""}`);
    printLine("This is a dry run, so nothing was changed.");
    return 0;
  }
  if (hasChanges && !(await confirmStep(`Apply them${options.restart ? ", and restart the Gateway" : ""}?`))) {
    printLine("Nothing was changed.");
    return 1;
  }
  const shouldImport = options.import && (await confirmStep("Import OpenClaw's earlier transcripts into the ledger?"));
  if (hasChanges) await applyPlan(stateDirectory, plan);
  if (shouldImport) await importTranscripts();
  if (hasChanges) await restartGateway(options.restart);
  console.log();
  return runDoctor(stateDirectory);
}
