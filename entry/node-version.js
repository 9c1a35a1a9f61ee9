// This directory is plain JavaScript, so that an unsupported Node can load it and print the version error.
const MIN_NODE_VERSION = "26.1";

/** Returns an error message if the running Node is older than `MIN_NODE_VERSION`. */
export function getNodeVersionError() {
  if (process.versions.node.localeCompare(MIN_NODE_VERSION, "en", { numeric: true }) >= 0) return undefined;
  return `Provenance Guard requires Node ${MIN_NODE_VERSION} or newer, but this is Node ${process.versions.node}. Install it from https://nodejs.org.`;
}
