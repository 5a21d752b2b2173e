// Choosing and starting one of the WebAssembly builds.

import { checkChoice, checkInteger, checkOptions } from "./checks.js";
import { Engine } from "./engine.js";
import { messageOf, RelayScopeError } from "./errors.js";
import type { NativeFactory } from "./native.js";
import type { Build, InitOptions, MemoryUsage } from "./types.js";

/** Beyond this, the layers of the networks that fit in 4 GiB are too small to share out. */
const MOST_DEFAULT_THREADS = 8;
const MOST_THREADS = 64;

// Bundlers only follow an import whose path is written out.
const VARIANTS = {
  strict: () => import("../wasm/relayscope-strict.js"),
  relaxed: () => import("../wasm/relayscope-relaxed.js"),
  threads: () => import("../wasm/relayscope-threads.js"),
} satisfies Record<string, () => Promise<{ default: NativeFactory }>>;
type Variant = keyof typeof VARIANTS;

let current: Promise<Engine> | undefined;
let latest: Engine | undefined;
const started = new Map<string, Promise<Engine>>();
let countCores = (): number => globalThis.navigator?.hardwareConcurrency ?? 1;

/** Node 20 has no `navigator`, so its entry point supplies the count. */
export function setCoreCounter(counter: () => number): void {
  countCores = counter;
}

/** Whether a module is valid whose one function makes a vector and then runs `instruction` on it. */
function validates(...instruction: number[]): boolean {
  const body = [0, 65, 0, 253, 15, ...instruction, 11];
  const header = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0];
  const module = new Uint8Array([...header, 10, body.length + 2, 1, body.length, ...body]);
  return typeof WebAssembly === "object" && WebAssembly.validate(module);
}

const hasSimd = () => validates();
const hasRelaxedSimd = () => validates(253, 129, 2); // i32x4.relaxed_trunc_f32x4_s
const hasThreads = () => typeof SharedArrayBuffer === "function" && globalThis.crossOriginIsolated !== false;

function chooseBuild({ simd, threads, wasmUrl }: InitOptions): Build {
  if (!hasSimd()) {
    throw new RelayScopeError(
      "engine",
      "Relayscope needs WebAssembly SIMD: Node 20, Chrome 120, Firefox 115, Safari 17, or later",
    );
  }
  if (simd === "relaxed" && !hasRelaxedSimd()) {
    throw new RelayScopeError("engine", 'this engine has no relaxed SIMD: leave simd out, or ask for "strict"');
  }
  const named = /relayscope-(strict|relaxed|threads)\b[^/]*\.wasm/.exec(String(wasmUrl))?.[1];
  const chosen = simd ?? (hasRelaxedSimd() && named !== "strict" ? "relaxed" : "strict");
  if (chosen === "strict" || !hasThreads() || named === "relaxed") return { simd: chosen, threads: 1 };
  return { simd: chosen, threads: Math.min(threads ?? Math.min(countCores(), MOST_DEFAULT_THREADS), MOST_THREADS) };
}

function locator(wasmUrl: string | URL): (file: string) => string {
  const url = String(wasmUrl);
  return (file) => (/\.wasm(\?|$)|^(blob|data):/.test(url) ? url : `${url.replace(/\/$/, "")}/${file}`);
}

async function startBuild(build: Build, wasmUrl: InitOptions["wasmUrl"]): Promise<Engine> {
  const variant: Variant = build.threads > 1 || /relayscope-threads\b/.test(String(wasmUrl)) ? "threads" : build.simd;
  try {
    const { default: create } = await VARIANTS[variant]();
    const native = await create({ workerCount: build.threads - 1, ...(wasmUrl && { locateFile: locator(wasmUrl) }) });
    const engine = new Engine(native, build);
    engine.take(native.start(build.threads));
    return engine;
  } catch (cause) {
    // Threads are only a gain in speed, and a page's policy may forbid workers.
    if (build.threads > 1) return startBuild({ ...build, threads: 1 }, wasmUrl);
    throw new RelayScopeError("engine", `cannot start relayscope-${variant}.wasm: ${messageOf(cause)}`, { cause });
  }
}

function startEngine(options: InitOptions): Promise<Engine> {
  const build = chooseBuild(options);
  const key = `${build.simd} ${build.threads} ${options.wasmUrl}`;
  const previous = current;
  const starting = started.get(key) ?? startBuild(build, options.wasmUrl);
  started.set(key, starting);
  current = starting;
  starting.then(
    (engine) => {
      latest = engine;
    },
    () => {
      started.delete(key);
      if (current === starting) current = previous;
    },
  );
  return starting;
}

export function currentEngine(): Promise<Engine> {
  return current ?? startEngine({});
}

/** For the calls that are not asynchronous. */
export function startedEngine(call: string): Engine {
  if (!latest) throw new RelayScopeError("engine", `${call} needs the runtime: await init() or load a model first`);
  return latest;
}

/**
 * Starts the runtime, which loading also does. Asking for another build later starts that beside the first, and later
 * loads use it.
 */
export async function init(options: InitOptions = {}): Promise<Build> {
  checkOptions(options, ["threads", "simd", "wasmUrl"], "init");
  if (options.simd !== undefined) checkChoice(options.simd, ["relaxed", "strict"], "simd");
  if (options.threads !== undefined) checkInteger(options.threads, 1, "threads");
  const asksForOne = Object.values(options).some((value) => value !== undefined);
  return { ...(await (asksForOne ? startEngine(options) : currentEngine())).build };
}

export function memoryUsage(): MemoryUsage {
  const { native, undisposed } = startedEngine("memoryUsage");
  return {
    heap: native.wasmMemory.buffer.byteLength,
    used: native.bytesInUse(),
    models: undisposed.model,
    traces: undisposed.trace,
  };
}
