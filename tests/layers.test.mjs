// Each folder uses only those before it, as docs/architecture.md lists them.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { test } from "node:test";
import { root } from "./support/files.mjs";

const CPP_FOLDERS = [
  ..."base ir ops formats facts model import export backend run passes analysis compare builder"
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

/** Each relative import, of types too, with its target as a path from the root and without its extension. */
const imports = references(
  ["wasm", "common", "cli", "web", "bench", "tools"],
  /(?:from |import |import\()"(\.\.?\/[^"]*)\.js"/g,
).map(({ file, target }) => ({ file, target: posix.join(posix.dirname(file), target) }));

function assertUsesOnly(folder, ...allowed) {
  const own = imports.filter(({ file }) => file.startsWith(folder));
  assert.ok(own.length > 0, folder);
  assertNone(own, ({ target }) => ![folder, ...allowed].some((start) => target.startsWith(start)));
}

test("the library knows nothing of scenes, and the command and the page stand on the public API and common/", () => {
  assertUsesOnly("wasm/api/", "wasm/wasm/relayscope-");
  assertUsesOnly("wasm/scenes/", "wasm/api/");
  assertUsesOnly("cli/", "common/");
  assertUsesOnly("web/", "common/");
  const leavesCommon = ({ file, target }) => file.startsWith("common/") && !target.startsWith("common/");
  assertNone(imports.filter(leavesCommon), ({ file }) => file !== "common/basics.ts");
});

/** The edges that lie on or between cycles: what is left once every file with no way in or out is taken away. */
function cyclesOf(edges) {
  const files = new Set(edges.map(({ file }) => file));
  const targets = new Set(edges.map(({ target }) => target));
  const left = edges.filter(({ file, target }) => targets.has(file) && files.has(target));
  return left.length === edges.length ? left : cyclesOf(left);
}

test("no file imports or includes itself through others", () => {
  const modules = imports.map(({ file, target }) => ({ file: file.replace(/\.tsx?$/, ""), target }));
  assert.deepEqual(cyclesOf([...modules, ...includes]), []);
  const back = { file: "wasm/api/owned", target: "wasm/api/model" };
  assert.ok(cyclesOf([...modules, back]).includes(back), "a cycle would be seen");
});
