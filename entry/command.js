#!/usr/bin/env node
import module from "node:module";
import { pathToFileURL } from "node:url";
import { resolveEntry } from "./load.js";
import { getNodeVersionError } from "./node-version.js";

const versionError = getNodeVersionError();
if (versionError) {
  console.error(versionError);
  process.exitCode = 2;
} else {
  module.enableCompileCache();
  await import(pathToFileURL(resolveEntry("src/plugin/cli-main")).href);
}
