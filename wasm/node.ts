// The package's entry point for Node.

import { availableParallelism } from "node:os";
import { preventHangAtExit } from "./api/exit.js";
import { setCoreCounter } from "./api/init.js";
import { readPath } from "./api/load-file.js";
import { setFileReader } from "./api/sources.js";

setCoreCounter(availableParallelism);
setFileReader(readPath);
preventHangAtExit();

export { listReferenceFiles, readReferencePath } from "./api/compare/paths.js";
export { findExternalData, type LoadFileOptions, loadFile } from "./api/load-file.js";
export * from "./index.js";
