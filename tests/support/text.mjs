// What the tests of Relay text share: fixtures, seeded choices, and short ways to run and to fail.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "relayscope";
import { root } from "./files.mjs";

export const textFixture = (name) => readFileSync(join(root, "tests/fixtures/text", `${name}.relay`), "utf8");

export function seededRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return (mixed ^ (mixed >>> 14)) >>> 0;
  };
  const below = (limit) => next() % limit;
  return { next, below, pick: (items) => items[below(items.length)] };
}

/** What `inspect` makes of the loaded model, which is then freed. */
export async function withModel(source, inspect, options = {}) {
  const model = await load(source, options);
  try {
    return await inspect(model);
  } finally {
    model.dispose();
  }
}

/** The elements of each output, as plain arrays. */
export const outputsOf = (source, inputs = {}, options = {}) =>
  withModel(
    source,
    async (model) => {
      const trace = await model.run(inputs);
      const outputs = trace.outputs.map(({ data }) => Array.from(data));
      trace.dispose();
      return outputs;
    },
    options,
  );

export const printed = (source, options) => withModel(source, (model) => model.toText(options));
export const warningsOf = (source) => withModel(source, (model) => model.warnings.join("\n"));

export const assertRefused = (source, expected) =>
  assert.rejects(load(source), { name: "RelayScopeError", ...expected });

export const tensor = (shape, data, dtype = "float32") => ({ dtype, shape, data });

/** A module with those inputs as its parameters. */
export function moduleOf(header, inputs, body) {
  const declare = ([name, { shape, dtype }]) => `%${name}: Tensor[(${shape.join(", ")}), ${dtype}]`;
  return `${header}\ndef @main(${Object.entries(inputs).map(declare).join(", ")}) {\n${body}\n}`;
}
