// A stand-in for the `openclaw` command. Like the real one, it rewrites a config file as plain JSON, writes through a
// top-level `$include`, and refuses a batch that spans files.
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import JSON5 from "json5";
import { applyChange } from "../../src/plugin/doctor/config-change.ts";

const stateDirectory = process.env.OPENCLAW_STATE_DIR;
const installedPath = join(stateDirectory, "installed.json");
const args = process.argv.slice(2);
const command = args.slice(0, 2).join(" ");
const readJson5 = (name) => JSON5.parse(readFileSync(join(stateDirectory, name), "utf8"));

function exitWithError(message) {
  console.error(message);
  process.exit(1);
}

function writeEntries(entries) {
  const edits = entries.map(({ path, value }) => {
    const keys = Array.from(path.matchAll(/\["([^"]+)"\]|[\w-]+/g), ([match, quoted]) => quoted ?? match);
    const include = readJson5("openclaw.json")[keys[0]]?.$include;
    return { name: include ?? "openclaw.json", path: include ? keys.slice(1) : keys, value };
  });
  const [{ name }] = edits;
  if (edits.some((edit) => edit.name !== name)) exitWithError("Config write would flatten $include-owned config.");
  writeFileSync(join(stateDirectory, name), JSON.stringify(edits.reduce(applyChange, readJson5(name)), null, 2));
}

appendFileSync(join(stateDirectory, "commands.log"), `${command}\n`);
if (command === process.env.FAILING_COMMAND) exitWithError("The host refuses.");
if (command === "config set") writeEntries(JSON.parse(args[3]));
if (command === "config unset") writeEntries([{ path: args[2] }]);
if (command === "plugins install") {
  const tarball = args[2].replace("npm-pack:", "");
  writeFileSync(installedPath, execFileSync("tar", ["-xzOf", tarball, "package/package.json"]));
  const isEnabled = readJson5("openclaw.json").plugins?.entries?.["provenance-guard"]?.enabled !== false;
  writeEntries([{ path: "plugins.entries.provenance-guard.enabled", value: isEnabled }]);
  if (isEnabled) appendFileSync(join(stateDirectory, "commands.log"), "(loaded by the installation)\n");
}
if (command === "gateway call") {
  // `GATEWAY_STATES` lists the answers to successive calls.
  const callCount = readFileSync(join(stateDirectory, "commands.log"), "utf8").match(/gateway call/g).length;
  const state = process.env.GATEWAY_STATES?.split(",")[callCount - 1] ?? "applied";
  if (state === "busy") exitWithError("gateway timeout after 10000ms");
  if (state === "stopped") exitWithError("Gateway not reachable (ECONNREFUSED).");
  console.log(JSON.stringify({ configRevisionHash: "applied", appliedConfigHash: state }));
}
if (command === "plugins inspect") {
  if (!existsSync(installedPath)) exitWithError("Plugin not found: provenance-guard.");
  console.log(JSON.stringify({ plugin: { version: readJson5("installed.json").version, status: "loaded" } }));
}
