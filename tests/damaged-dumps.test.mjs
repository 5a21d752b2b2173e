// Whatever is wrong in a debug executor's graph, it is compared or refused with a reason.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compare, load, RelayScopeError, readDump, readTensors } from "relayscope";
import { root } from "./support/files.mjs";

const fixture = (name) => readFileSync(join(root, "tests/fixtures/dumps", name));
const WRONG = [undefined, null, -1, 2 ** 53, "", "x", "__proto__", [], {}, { toString: 0, valueOf: 0 }];

function* pathsIn(value, path = []) {
  if (path.length > 0) yield path;
  if (typeof value !== "object") return;
  for (const [key, part] of Object.entries(value)) yield* pathsIn(part, [...path, key]);
}

test("each part of a graph in turn is given each kind of wrong value", async () => {
  const model = await load(fixture("integers.relay"));
  const trace = await model.run(await readTensors(fixture("integers.npz")));
  const [text, tensors] = [fixture("integers-O3.json"), fixture("integers-O3-sound.params")];
  const outcomes = { compared: 0, refused: 0, faults: [] };
  for (const path of pathsIn(JSON.parse(text))) {
    for (const wrong of WRONG) {
      const graph = JSON.parse(text);
      path.slice(0, -1).reduce((part, key) => part[key], graph)[path.at(-1)] = wrong;
      const files = { "_tvmdbg_graph_dump.json": Buffer.from(JSON.stringify(graph)), "output_tensors.params": tensors };
      try {
        await compare(trace, await readDump(files));
        outcomes.compared++;
      } catch (error) {
        if (error instanceof RelayScopeError && error.code !== "internal") outcomes.refused++;
        else outcomes.faults.push(`${path.join(".")} = ${JSON.stringify(wrong)}: ${error}`);
      }
    }
  }
  assert.deepEqual(outcomes.faults, []);
  assert.ok(outcomes.compared > 0 && outcomes.refused > 0);
});
