// Letting a Node script end by an uncaught error or by `process.exit`.
//
// Node then joins V8's compiler threads, and hangs if one of them waits for a garbage collection
// (https://github.com/nodejs/node/issues/64274). A new WebAssembly memory makes that likely, by putting the heap over its limit.

import { createRequire } from "node:module";

function collectGarbage(): void {
  // Required only now, so that no script starts later for it.
  const require = createRequire(import.meta.url);
  const threads: typeof import("node:worker_threads") = require("node:worker_threads");
  const v8: typeof import("node:v8") = require("node:v8");
  const vm: typeof import("node:vm") = require("node:vm");
  // A worker ends in good order, and the flag would outlive it.
  if (!threads.isMainThread) return;
  v8.setFlagsFromString("--expose-gc");
  vm.runInNewContext("gc()");
}

export function preventHangAtExit(): void {
  process.once("exit", collectGarbage);
  // A script that runs out of work ends in good order too.
  process.once("beforeExit", () => process.off("exit", collectGarbage));
}
