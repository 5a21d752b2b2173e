// Turns LeNet into builder code, changes its first pooling layer there, and runs the result.
// Usage: node examples/edit-source.mjs
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { load, loadFile, readTensor, relay } from "relayscope";

const models = fileURLToPath(new URL("models/", import.meta.url));
const model = await loadFile(`${models}lenet.relay`, { params: `${models}lenet.params` });

// One would usually save this to a file, and edit it there.
const source = model.toSource("js").replace("relay.nn.avg_pool2d(", "relay.nn.max_pool2d(");
console.log(source);

const { default: build } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
const edited = await load(build(relay, model.constants), { params: model.params });

const digit = await readTensor(await readFile(`${models}lenet-input.npy`));
export const trace = await edited.run({ digit });
console.log(`%3 is now ${edited.nodes[edited.indexOf("%3")].op}`);
