// Replays the models in tests/fixtures/onnx/, whose results tests/onnx/record.py took from onnxruntime.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { load } from "relayscope";
import { assertLoopsRan } from "./support/loops.mjs";
import { assertMatches, decodeTensor } from "./support/recorded.mjs";

const folder = new URL("fixtures/onnx/", import.meta.url);

async function checkRuns(model, recorded, kernels, route) {
  for (const [index, { inputs, outputs }] of recorded.runs.entries()) {
    const given = Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]));
    const trace = await model.run(given, { kernels });
    if (kernels === "loops") assertLoopsRan(model, trace);
    assert.equal(trace.outputs.length, Object.keys(outputs).length);
    for (const [position, [name, expected]] of Object.entries(outputs).entries()) {
      const label = `${route}, ${kernels} kernels, run ${index}, ${name}`;
      assertMatches(trace.outputs[position], decodeTensor(expected), recorded, label);
      if (route === "imported") assertMatches(trace.get(name), decodeTensor(expected), recorded, label);
    }
    trace.dispose();
  }
}

const filesIn = (url, ending) => readdirSync(url).filter((name) => name.endsWith(ending));
const linesOf = (file) => readFileSync(new URL(file, folder), "utf8").trim().split("\n");
const cases = new Map(filesIn(folder, ".jsonl").map((file) => [file, linesOf(file).map((line) => JSON.parse(line))]));

/** The names in the tables of converters, each of which must be written in the way that is read here. */
function converterNames() {
  const sources = new URL("../core/import/onnx/convert/", import.meta.url);
  return filesIn(sources, ".cpp").flatMap((file) => {
    const source = readFileSync(new URL(file, sources), "utf8");
    if (!/^Converters \w+\(\)/m.test(source)) return [];
    const table = /^constexpr Converter kConverters\[\] = \{(.*?)\};$/ms.exec(source)?.[1] ?? "";
    const names = [...table.matchAll(/\{"([\w.]*[A-Z][\w.]*)",/g)].map((match) => match[1]);
    assert.ok(names.length > 0, `no table of converters was found in ${file}`);
    return names;
  });
}

test("every converter has a recorded case", () => {
  const covered = new Set([...cases.values()].flat().flatMap(({ operators }) => operators));
  const names = new Set(converterNames());
  const missing = [...names].filter((name) => !covered.has(name));
  assert.deepEqual(missing, [], "add a case to tests/onnx/models/, and run tests/onnx/record.py");
  // The cases all load, so an operator that is in no table means that the tables were misread.
  const unlisted = [...covered].filter((name) => !names.has(name) && !name.startsWith("local."));
  assert.deepEqual(unlisted, []);
});

for (const [file, recordings] of cases) {
  describe(file, () => {
    for (const recorded of recordings) {
      test(recorded.name, async () => {
        const model = await load(Buffer.from(recorded.model, "base64"));
        assert.deepEqual(model.warnings, []);
        await checkRuns(model, recorded, "fast", "imported");
        await checkRuns(model, recorded, "reference", "imported");
        await checkRuns(model, recorded, "loops", "imported");
        const reread = await load(model.toText({ metadata: true }), { params: model.params });
        await checkRuns(reread, recorded, "fast", "printed and read back");
        model.dispose();
        reread.dispose();
      });
    }
  });
}
