// The files of onnxruntime-web that the inspector loads. They take 44 MB, so the package leaves them out.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const BACKENDS = ["webgpu", "wasm"];

function findDist(importer: string): string | undefined {
  const folders = createRequire(importer).resolve.paths("onnxruntime-web") ?? [];
  return folders.map((folder) => join(folder, "onnxruntime-web/dist")).find((dist) => existsSync(dist));
}

/** From each file's path in the site to its path in the copy that the first of `importers` to have one would import. */
export function onnxruntimeWebFiles(...importers: string[]): [string, string][] {
  const dist = importers.map(findDist).find(Boolean);
  const scripts = dist ? BACKENDS.map((backend) => [backend, join(dist, `ort.${backend}.bundle.min.mjs`)]) : [];
  return scripts.flatMap(([backend, script]): [string, string][] => {
    // The name of a back end's WebAssembly has changed between releases.
    const binary = existsSync(script) && /ort-wasm[\w.-]*\.wasm/.exec(readFileSync(script, "utf8"))?.[0];
    if (!binary) return [];
    // Stock servers do not know .mjs.
    return [
      [`onnxruntime/${backend}.js`, script],
      [`onnxruntime/${binary}`, join(dirname(script), binary)],
    ];
  });
}
