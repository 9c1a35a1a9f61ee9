// Plain JavaScript, so that an unsupported Node prints the version error instead of a syntax error.
import { getNodeVersionError } from "../../entry/node-version.js";

const versionError = getNodeVersionError();
if (versionError) {
  console.error(versionError);
  process.exitCode = 1;
} else {
  await import("./tasks.ts");
}
