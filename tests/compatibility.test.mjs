// Released names and flags keep working, and a seed keeps its values. Old links are in links.test.mjs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { load } from "relayscope";
import { importBundled } from "./support/bundle.mjs";
import { readTensorFile, root } from "./support/files.mjs";

const { incompatibilities, readFlags, snapshotFolder, splitDeclarations } = await importBundled(
  "tools/lib/surface.ts",
  "tools/lib/compatibility.ts",
);
const fixture = (name) => join(root, snapshotFolder, name);
const declarations = readFileSync(fixture("declarations.txt"), "utf8");

/** The public names that would be broken today, had the snapshot been edited so. */
function brokenBy(edits) {
  const edited = edits.reduce((text, [pattern, replacement]) => {
    assert.match(text, pattern);
    return text.replace(pattern, replacement);
  }, declarations);
  return [...new Set(incompatibilities(splitDeclarations(edited), root).map((error) => error.split(":")[0]))].sort();
}

test("the declarations can stand in for the promised ones", () => {
  assert.deepEqual(incompatibilities(splitDeclarations(declarations), root), []);
});

test("the guard sees a name, member, option or choice taken away, and a type changed", () => {
  const broken = brokenBy([
    [/^==== node\n/m, "$&export declare function gone(): void;\n"],
    [/^export interface FillOptions .*\n/m, "$&    lost?: boolean;\n"],
    [/^export type ErrorCode = /m, '$&"lost" | '],
    [/^export declare class Trace .*\n/m, "$&    lost(): void;\n"],
    [/ indexOf\(name: /, "$&symbol | "],
    [/(function sha256Of\(.*\): )Promise<string>/, "$1string"],
    [/(function isLink\(\w+: string)/, "$1, lost?: boolean"],
  ]);
  assert.deepEqual(broken, ["ErrorCode", "FillOptions", "Model", "Trace", "gone", "isLink", "sha256Of"]);
});

test("the guard lets additions pass", () => {
  const broken = brokenBy([
    [/^export \{ decodeHalf \}.*\n/m, ""],
    [/^ +history\(.*\n/m, ""],
    [/^ +reuse\?: .*\n/m, ""],
    [/"cancelled" \| /, ""],
    [/(function init\()options\?: \w+/, "$1"],
  ]);
  assert.deepEqual(broken, []);
});

test("every promised subcommand and flag is still there", () => {
  const flags = readFlags(root);
  const promised = readFileSync(fixture("flags.txt"), "utf8").trim().split("\n");
  assert.ok(promised.includes("run --keep repeats"));
  assert.deepEqual(
    promised.filter((flag) => !flags.includes(flag)),
    [],
  );
});

test("fill gives the recorded values for every role and dtype", async () => {
  const model = await load(readFileSync(fixture("fill.relay")));
  const expected = await readTensorFile(fixture("fill.npz"));
  const { params } = model.fill(2 ** 40 + 7);
  assert.deepEqual(Object.keys(params), Object.keys(expected));
  for (const [name, tensor] of Object.entries(expected)) assert.deepEqual(params[name], tensor, name);
});
