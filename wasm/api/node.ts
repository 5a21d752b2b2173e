// The package's entry point for Node.

import { availableParallelism } from "node:os";
import { preventHangAtExit } from "./exit.js";
import { setCoreCounter } from "./init.js";
import { readPath } from "./load-file.js";
import { setFileReader } from "./sources.js";

setCoreCounter(availableParallelism);
setFileReader(readPath);
preventHangAtExit();

export { listReferenceFiles, readReferencePath } from "./compare/paths.js";
export * from "./index.js";
export { findExternalData, type LoadFileOptions, loadFile } from "./load-file.js";
