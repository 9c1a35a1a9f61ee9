export { ChangeTracker, type ChangeTracking, type FileChanges } from "./change-tracker.ts";
export type { RestoreResult } from "./checkpoint-restore.ts";
export { type CheckpointOptions, Checkpoints } from "./checkpoints.ts";
export { CheckpointError } from "./private-git.ts";
export { Sandbox } from "./sandbox.ts";
export { STOP_PROGRAM_NAME } from "./scripts.ts";
export type { ReadDepth } from "./tree-worker.ts";
export * from "./types.ts";
