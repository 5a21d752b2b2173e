// The package's entry point for Node.

import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { preventHangAtExit } from "./api/exit.js";
import { openPath, readPath } from "./api/files/disk.js";
import { setCoreCounter } from "./api/init.js";
import { setDisk } from "./api/sources.js";

// Node 20 keeps the faster builds behind a flag, which holds for all the threads of the process. It only lets more
// modules be valid. Later versions need none, and print an error for a flag that they do not know.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");

setCoreCounter(availableParallelism);
setDisk({ read: readPath, open: openPath });
preventHangAtExit();

export { listReferenceFiles, readReferencePath } from "./api/compare/paths.js";
export { findExternalData, type LoadFileOptions, loadFile } from "./api/load-file.js";
export * from "./index.js";
