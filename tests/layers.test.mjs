// Each folder uses only those before it, as docs/architecture.md lists them.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { test } from "node:test";
import { root } from "./support/files.mjs";

const CPP_FOLDERS = [
  ..."base ir ops formats model import export facts backend run passes analysis compare builder"
    .split(" ")
    .map((name) => `core/${name}`),
  "wasm/bindings",
];

/** Each `{ file, target }` for which a file below these folders has a match of `pattern`. */
function references(folders, pattern) {
  const found = folders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => `${folder}/${file}`))
    .filter((file) => /\.(cpp|h|tsx?)$/.test(file))
    .flatMap((file) =>
      [...readFileSync(join(root, file), "utf8").matchAll(pattern)].map(([, target]) => ({
        file: file.replaceAll(sep, "/"),
        target,
      })),
    );
  assert.ok(found.length > 0, `nothing in ${folders} matches ${pattern}`);
  return found;
}

const includes = references(["core", "wasm/bindings"], /^#include ["<](.*)[">]/gm);
const rankOf = (path) => CPP_FOLDERS.findIndex((folder) => path.startsWith(`${folder}/`));
const assertNone = (list, isWrong) => assert.deepEqual(list.filter(isWrong), []);

test("the architecture lists every C++ folder, in this order", () => {
  assertNone(includes, ({ file }) => rankOf(file) < 0);
  const page = readFileSync(join(root, "docs/architecture.md"), "utf8");
  const listed = [...page.matchAll(/^\| `(core\/\w+|wasm\/bindings)\/` \|/gm)].map(([, folder]) => folder);
  assert.deepEqual(listed, CPP_FOLDERS);
});

test("no C++ folder includes a later one", () => {
  assertNone(includes, ({ file, target }) => target.includes("..") || rankOf(target) > rankOf(file));
});

test("the core sees no Emscripten, and the SIMD kernels only through their interface", () => {
  assertNone(includes, ({ file, target }) => file.startsWith("core/") && target.startsWith("emscripten"));
  const isSimd = (target) => /^core\/backend\/simd\/|xnnpack|pthreadpool|wasm_simd/.test(target);
  assertNone(includes, ({ file, target }) => !file.startsWith("core/backend/simd/") && isSimd(target));
});

/** The relative imports that leave the folder, as paths from the root. */
function importsLeaving(folder) {
  return references([folder], /(?:from |import |import\()"(\.\.?\/[^"]*)"/g)
    .map(({ file, target }) => ({ file, target: posix.join(posix.dirname(file), target) }))
    .filter(({ target }) => !target.startsWith(`${folder}/`));
}

test("the command and the page stand on the public API and common/", () => {
  assertNone(["cli", "web"].flatMap(importsLeaving), ({ target }) => !target.startsWith("common/"));
  assertNone(importsLeaving("common"), ({ file }) => file !== "common/basics.ts");
  assertNone(importsLeaving("wasm/api"), ({ target }) => !target.startsWith("wasm/"));
});
