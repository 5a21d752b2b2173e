// Finds a node by its TensorFlow name, runs only the half of the model below it, then the other half from its value.
// Usage: node examples/split-model.mjs
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { loadFile, readTensor } from "relayscope";

const models = fileURLToPath(new URL("models/", import.meta.url));
const model = await loadFile(`${models}tf-scoped.relay`, { params: `${models}tf-scoped.params` });
const image = await readTensor(await readFile(`${models}tf-scoped-input.npy`));

const name = "Rcnn_ctcV3/expand_conv1/add_1/add:0";
const node = model.nodes[model.indexOf(name)];
console.log(`${name} is ${node.name}, on line ${node.line}`);

const lower = await model.run({ "Rcnn_ctcV3/Inputs": image }, { until: name });
export const [middle] = lower.outputs;
console.log(`The first half ran ${lower.executed.join(" ")}`);

// With the node's value given, the image is not needed.
const upper = await model.run({}, { set: { [name]: middle } });
export const [scores] = upper.outputs;
console.log(`The second half ran ${upper.executed.join(" ")}`);
