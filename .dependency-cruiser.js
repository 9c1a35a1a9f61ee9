/** A directory may import only those before it. */
const LAYERS = [
  "src/common",
  "src/events",
  "src/storage",
  "src/evidence",
  "src/actions",
  "src/machines",
  "src/projections",
  "src/provenance",
  "src/policy",
  "src/analysis",
  "src/sandbox",
  "src/presentation",
  "src/forensics",
  "src/guard",
  "src/commands",
  "src/simulator",
  "src/cli",
  "src/plugin",
  "tools",
  "(test|bench)",
];

export default {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, index) => ({
      name: `layer-${layer}`,
      severity: "error",
      from: { path: `^${layer}/` },
      to: { path: LAYERS.slice(index + 1).map((later) => `^${later}/`) },
    })),
    {
      name: "no-cycle",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    {
      name: "shipped-code-needs-no-dev-dependency",
      severity: "error",
      from: { path: "^(src|tools|entry)/" },
      to: { dependencyTypes: ["npm-dev", "npm-no-pkg"], dependencyTypesNot: ["type-only"] },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
