import { defineConfig } from "tsdown";

const BROWSER_DIRECTORY = "src/forensics/report/browser";

export default defineConfig([
  {
    entry: ["src/plugin/main.ts", "src/plugin/cli-main.ts", "src/plugin/control-ui/data-main.ts"],
    root: ".",
    // One output file for each source file, so that a path relative to `import.meta.url` means the same in both.
    unbundle: true,
    fixedExtension: false,
    dts: false,
  },
  {
    entry: `${BROWSER_DIRECTORY}/page.ts`,
    outDir: `dist/${BROWSER_DIRECTORY}`,
    platform: "browser",
    target: "es2024",
    dts: false,
    copy: `${BROWSER_DIRECTORY}/*.{css,html}`,
  },
]);
