import { pathToFileURL } from "node:url";
import { resolveEntry } from "./load.js";

await import(pathToFileURL(resolveEntry("src/plugin/control-ui/data-main")).href);
