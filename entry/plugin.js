import { createRequire } from "node:module";
import { resolveEntry } from "./load.js";
import { getNodeVersionError } from "./node-version.js";

const versionError = getNodeVersionError();
if (versionError) throw new Error(versionError);

// The host loads a plugin synchronously, so there is no `await import` here.
export default createRequire(import.meta.url)(resolveEntry("src/plugin/main")).default;
