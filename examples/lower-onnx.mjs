// Takes a convolution, ReLU and max pool from ONNX down every level: Relay, the passes, fusion, TE, TIR and a schedule
// of your own. Each level is run, and gives the same answer.
// Usage: node examples/lower-onnx.mjs
import { loadFile } from "relayscope";

/** @type {(title: string, text: string) => void} */
const show = (title, text) => console.log(`==== ${title} ====\n${text}`);
const input = Float32Array.from({ length: 3 * 32 * 32 }, (_, i) => (i % 17) / 4 - 2);

const model = await loadFile(new URL("models/conv-relu-pool.onnx", import.meta.url));
show("Relay, as imported from ONNX", model.toText());
export const imported = await model.run({ input });

const stages = model.pipeline({ optLevel: 3 });
for (const { pass, model: after, changed } of stages.slice(1)) {
  if (changed) show(`Relay, after ${pass}`, after.toText({ types: false, metadata: false }));
}

const fused = stages[stages.length - 1].model;
const kernels = fused.lower();
for (const { name, te, steps } of kernels) {
  show(`TE: ${name}`, te);
  for (const step of steps) show(`TIR, ${step.name}: ${name}`, step.text);
}
export const lowered = await fused.run({ input }, { kernels: "loops" });

// Tiles of 4 rows by 8 columns, in place of the built-in schedule's whole rows.
const tiled = fused
  .schedule(kernels[0])
  .split("conv2d", "yy", 4)
  .split("conv2d", "xx", 8)
  .reorder("conv2d", ["yy_outer", "xx_outer", "rc", "ry", "rx", "yy_inner", "xx_inner"])
  .fuse("conv2d", "yy_outer", "xx_outer")
  .unroll("conv2d", "yy_inner")
  .vectorize("conv2d", "xx_inner");
show(`TIR, tiled: ${kernels[0].name}`, tiled.tir);
export const [activations] = tiled.run({ p0: input });
