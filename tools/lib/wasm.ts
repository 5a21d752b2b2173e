// Builds the C++ to dist/wasm/.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, remove, sha256 } from "./cache.js";
import { build, type Project, requireBuildTools } from "./cmake.js";
import { type Emscripten, findEmscripten } from "./emscripten.js";
import { dependencyVariables } from "./fetch.js";
import { step } from "./process.js";

export const variants = ["strict", "relaxed", "threads"];

export async function wasmProject(): Promise<Project> {
  requireBuildTools();
  const emscripten = await findEmscripten();
  const variables = {
    ...(await dependencyVariables("json", "protozero", "libdeflate", "xnnpack", "pthreadpool")),
    RELAYSCOPE_KERNELS_DIR: await buildKernels(emscripten),
  };
  return withEmscripten(emscripten, { source: ".", folder: "build/wasm", variables });
}

/** Afterwards dist/wasm/ holds exactly the chosen variants, so that a stale one is never loaded. */
export async function buildWasm(mode: "release" | "dev", chosen: string[]): Promise<void> {
  const project = await wasmProject();
  step(`Building WebAssembly (${chosen.join(", ")}); a machine's first link also builds Emscripten's libraries`);
  build(
    project,
    chosen.map((variant) => `${mode}_${variant}`),
  );
  remove("dist/wasm");
  for (const file of chosen.flatMap((variant) => [`relayscope-${variant}.js`, `relayscope-${variant}.wasm`])) {
    cpSync(join(project.folder, mode, file), join("dist/wasm", file));
  }
  if (chosen.includes("threads")) removeTopLevelAwait("dist/wasm/relayscope-threads.js");
}

/** The glue ends by awaiting Node's word on whether it is a thread, and Vite cannot bundle a worker that does so. */
function removeTopLevelAwait(glue: string): void {
  const awaited = /isPthread\s*=\s*\(await (import\([^)]+\))\)\.workerData\s*===\s*(.em-pthread.)/;
  const later = "isPthread = void $1.then(({ workerData }) => workerData === $2 && createRelayscope())";
  writeFileSync(glue, readFileSync(glue, "utf8").replace(awaited, later));
}

function withEmscripten({ root, env }: Emscripten, project: Project): Project {
  const CMAKE_TOOLCHAIN_FILE = join(root, "cmake", "Modules", "Platform", "Emscripten.cmake");
  return {
    ...project,
    variables: { ...project.variables, CMAKE_TOOLCHAIN_FILE },
    env: { ...env, CCACHE_COMPILERTYPE: "clang" },
  };
}

/** The archives of XNNPACK and pthreadpool, cached by all that goes into them. */
async function buildKernels(emscripten: Emscripten): Promise<string> {
  const source = "cmake/xnnpack";
  const sources = await dependencyVariables("xnnpack", "pthreadpool", "fxdiv");
  const recipe = readdirSync(source).map((file) => readFileSync(join(source, file), "utf8"));
  const key = sha256(JSON.stringify([recipe, sources, emscripten.root, emscripten.version])).slice(0, 16);
  return cached(`kernels-${key}`, (destination) => {
    step("Building XNNPACK's microkernels and pthreadpool");
    const folder = `${destination}.build`;
    const variables = { ...sources, CMAKE_INSTALL_PREFIX: destination, CMAKE_INSTALL_MESSAGE: "NEVER" };
    try {
      build(withEmscripten(emscripten, { source, folder, variables }), ["install"]);
    } finally {
      remove(folder);
    }
  });
}
