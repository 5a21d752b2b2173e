// Runs inside Emscripten's generated module, before the runtime starts, and uses that module's variables.

// A .wasm that cannot be fetched rejects this promise as well as the factory's, and unheard it would end a Node script.
if (typeof readyPromise === "object") readyPromise.catch(() => {});

// Node hands a script's flags to its workers, which cannot start under some, such as --input-type.
if (ENVIRONMENT_IS_NODE && Module.workerCount > 0) {
  globalThis.Worker = class extends globalThis.Worker {
    constructor(url, options) {
      super(url, { execArgv: [], ...options });
    }
  };
}
