// Finds or installs Emscripten: from PATH, else conda-forge, else emsdk.
import { realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { cached, isCached } from "./cache.js";
import { condaEnvironment } from "./conda.js";
import { checkOut } from "./fetch.js";
import { capture, type Environment, findProgram, firstThatWorks, run, step, ToolError } from "./process.js";

const version = "4.0.9";
const binaryenVersion = "121";

export interface Emscripten {
  /** The folder that holds emcc.py. */
  root: string;
  version: string;
  env: Environment;
}

export function findEmscripten(): Promise<Emscripten> {
  const installers = isCached(`emsdk-${version}`) ? [fromEmsdk] : [fromConda, fromEmsdk];
  return firstThatWorks(
    `Emscripten ${version} or later is needed. Put its emcc on PATH, or install micromamba and build again.`,
    [fromPath, ...installers],
  );
}

function fromPath(): Emscripten {
  const emcc = findProgram("emcc");
  if (!emcc) throw new ToolError("emcc is not on PATH.");
  const found = capture(emcc, ["-dumpversion"]).trim();
  if (found.localeCompare(version, "en", { numeric: true }) < 0) throw new ToolError(`${emcc} is version ${found}.`);
  const root = capture(join(dirname(emcc), "em-config"), ["EMSCRIPTEN_ROOT"]).trim();
  return { root, version: found, env: {} };
}

async function fromConda(): Promise<Emscripten> {
  const bin = join(await condaEnvironment(`emscripten-${version}`, [`emscripten=${version}`]), "bin");
  // The Binaryen that this package pins is too old for the options that its own optimised link passes.
  const binaryen = await condaEnvironment(`binaryen-${binaryenVersion}`, [`binaryen=${binaryenVersion}`]);
  const env = { PATH: bin + delimiter + process.env.PATH, EM_BINARYEN_ROOT: binaryen };
  return { root: dirname(realpathSync(join(bin, "emcc"))), version, env };
}

async function fromEmsdk(): Promise<Emscripten> {
  const emsdk = await cached(`emsdk-${version}`, (folder) => {
    step(`Installing Emscripten ${version} with emsdk into ${folder}`);
    checkOut({ repository: "https://github.com/emscripten-core/emsdk", commit: `refs/tags/${version}` }, folder);
    run(join(folder, "emsdk"), ["install", version]);
    capture(join(folder, "emsdk"), ["activate", version]);
  });
  return { root: join(emsdk, "upstream", "emscripten"), version, env: { EM_CONFIG: join(emsdk, ".emscripten") } };
}
