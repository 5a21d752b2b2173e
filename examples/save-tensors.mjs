// Runs the head of a MobileNet and saves exactly %0 to %9 for NumPy: np.load("mobilenet-head.npz")["%3"].
// Usage: node examples/save-tensors.mjs [OUT.npz]
import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { loadFile, readTensor, writeTensors } from "relayscope";

const models = fileURLToPath(new URL("models/", import.meta.url));
const out = process.argv[2] ?? "mobilenet-head.npz";

const model = await loadFile(`${models}mobilenet-head.relay`, { params: `${models}mobilenet-head.params` });
const image = await readTensor(await readFile(`${models}mobilenet-head-input.npy`));

const names = Array.from({ length: 10 }, (_, i) => `%${i}`);
const trace = await model.run({ image }, { keep: names });
await writeFile(out, writeTensors(trace.toRecord(names), "npz"));
console.log(`Saved ${names.join(" ")} to ${out}`);
