// Builds LeNet again by hand, with only its input listed, and binds the imported model's parameters to it by name.
// Usage: node examples/build-lenet.mjs
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { init, load, loadFile, readTensor, relay } from "relayscope";

const models = fileURLToPath(new URL("models/", import.meta.url));
await init();
const { nn } = relay;

/** @typedef {import("relayscope").Expr} Expr */

let weights = 0;
const weight = (/** @type {number[]} */ shape) => relay.var(`_param_${++weights}`, { shape });
// Types are inferred as the graph grows.
const channelsOf = (/** @type {Expr} */ data) => Number(data.shape?.[1]);

/** @type {(data: Expr, units: number) => Expr} */
const dense = (data, units) => nn.bias_add(nn.dense(data, weight([units, channelsOf(data)])), weight([units]));

/** @type {(data: Expr, channels: number) => Expr} */
const convolution = (data, channels) => {
  const convolved = nn.conv2d(data, weight([channels, channelsOf(data), 3, 3]));
  return nn.avg_pool2d(nn.relu(nn.bias_add(convolved, weight([channels]))), { pool_size: [2, 2], strides: [2, 2] });
};

const digit = relay.var("digit", { shape: [1, 1, 28, 28], dtype: "float32" });
const features = convolution(convolution(digit, 6), 16);
const flat = nn.batch_flatten(relay.transpose(features, { axes: [0, 2, 3, 1] }));
const hidden = nn.relu(dense(nn.relu(dense(flat, 120)), 84));

// The weights are free variables, so they become further parameters.
const lenet = relay.fn([digit], nn.softmax(dense(hidden, 10), { axis: 1 }));
export const built = await load(lenet, { params: await readFile(`${models}lenet.params`) });
const imported = await loadFile(`${models}lenet.relay`, { params: `${models}lenet.params` });

const inputs = { digit: await readTensor(await readFile(`${models}lenet-input.npy`)) };
export const [scores] = (await built.run(inputs)).outputs;
export const [importedScores] = (await imported.run(inputs)).outputs;
const [read, importedRead] = [scores, importedScores].map(({ data }) => {
  const chances = [...data].map(Number);
  return chances.indexOf(Math.max(...chances));
});
console.log(`The built model reads ${read}, and the imported one ${importedRead}`);
