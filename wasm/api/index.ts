// The package's entry point for pages and workers. node.ts adds files to it.

export * from "./builder/index.js";
export * from "./compare/index.js";
export * from "./diagnosis/index.js";
export { decodeHalf } from "./dtypes.js";
export { type ErrorCode, RelayScopeError } from "./errors.js";
export { init, memoryUsage } from "./init.js";
export { listExternalData, listModules, listOperators, load } from "./load.js";
export * from "./lower/index.js";
export { Model } from "./model.js";
export * from "./passes/index.js";
export { sha256Of } from "./scene/bytes.js";
export { SceneComparer, type SceneComparison } from "./scene/comparer.js";
export { type BoundScene, bindScene, type FileEntry, type SceneFileReader } from "./scene/files.js";
export * from "./scene/fingerprint.js";
export * from "./scene/link.js";
export * from "./scene/listing.js";
export type { Misfit } from "./scene/misfits.js";
export { type SceneRun, SceneRunner, type SceneRunOptions } from "./scene/runner.js";
export type * from "./scene/scene.js";
export * from "./scene/sharing.js";
export { indexOfStage } from "./scene/stages.js";
export { type LeftOut, type UsedPart, type UsedPartOptions, usedPart } from "./scene/used/index.js";
export * from "./tensor-files.js";
export { Trace } from "./trace.js";
export type * from "./types.js";
