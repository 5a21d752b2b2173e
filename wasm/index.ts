// The package's entry point for pages and workers. node.ts adds files to it.

export * from "./api/builder/index.js";
export * from "./api/compare/index.js";
export * from "./api/diagnosis/index.js";
export { decodeHalf } from "./api/dtypes.js";
export { type ErrorCode, RelayScopeError } from "./api/errors.js";
export { init, memoryUsage } from "./api/init.js";
export { listExternalData, listModules, listOperators, load } from "./api/load.js";
export * from "./api/lower/index.js";
export { Model } from "./api/model.js";
export * from "./api/passes/index.js";
export type * from "./api/scene.js";
export * from "./api/tensor-files.js";
export { Trace } from "./api/trace.js";
export type * from "./api/types.js";
export { sha256Of } from "./scenes/bytes.js";
export { SceneComparer, type SceneComparison } from "./scenes/comparer.js";
export { type BoundScene, bindScene, type FileEntry, type SceneFileReader } from "./scenes/files.js";
export * from "./scenes/fingerprint.js";
export * from "./scenes/link.js";
export * from "./scenes/listing.js";
export type { Misfit } from "./scenes/misfits.js";
export { type SceneRun, SceneRunner, type SceneRunOptions } from "./scenes/runner.js";
export * from "./scenes/sharing.js";
export { indexOfStage } from "./scenes/stages.js";
export { type LeftOut, type UsedPart, type UsedPartOptions, usedPart } from "./scenes/used/index.js";
