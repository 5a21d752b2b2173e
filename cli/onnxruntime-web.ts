// The files of onnxruntime-web that the inspector loads. They take 44 MB, so the package leaves them out.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const BACKENDS = ["webgpu", "wasm"];

function findDist(importer: string): string | undefined {
  const folders = createRequire(importer).resolve.paths("onnxruntime-web") ?? [];
  return folders.map((folder) => join(folder, "onnxruntime-web/dist")).find((dist) => existsSync(dist));
}

/** Their names have changed between releases, and the script of 1.22's CPU back end has its loader in a file apart. */
function filesNamedIn(script: Uint8Array): string[] {
  const code = Buffer.from(script).toString();
  const binary = /ort-wasm[\w.-]*\.wasm/.exec(code);
  const loader = /(ort-wasm[\w.-]*)\.mjs/.exec(code);
  return binary ? [binary[0]] : loader ? [loader[0], `${loader[1]}.wasm`] : [];
}

/** From each file's path in the site to its path in the copy that the first of `importers` to have one would import. */
export async function onnxruntimeWebFiles(importers: string[], read: (path: string) => Promise<Uint8Array>) {
  const dist = importers.map(findDist).find(Boolean);
  const files = new Map<string, string>();
  for (const backend of BACKENDS) {
    const script = dist && join(dist, `ort.${backend}.bundle.min.mjs`);
    if (!script || !existsSync(script)) continue;
    // Stock servers do not know .mjs.
    files.set(`onnxruntime/${backend}.js`, script);
    for (const name of filesNamedIn(await read(script))) files.set(`onnxruntime/${name}`, join(dist, name));
  }
  return files;
}
