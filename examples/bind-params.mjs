// Binds a blob that holds `_param_1` to text that says `%v_param_1`, then shows the error for a blob that does not fit.
// Usage: node examples/bind-params.mjs
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { loadFile, RelayScopeError, readTensor, readTensors } from "relayscope";

const models = fileURLToPath(new URL("models/", import.meta.url));
const model = await loadFile(`${models}net.relay`);

// TVM's printer put a "v" before names that do not begin with a letter; the blob has the names from before that.
const bound = model.bind(await readTensors(await readFile(`${models}net.params`)));
console.log(`Still unbound: ${bound.inputs.map((input) => input.name).join(", ")}`);

const trace = await bound.run({ input: await readTensor(await readFile(`${models}net-input.npy`)) });
export const [scores] = trace.outputs;
console.log(`Scores: ${scores.data.join(" ")}`);

// relay.build returns other tensors, p0, p1..., which belong to the compiled graph and not to this text.
try {
  model.bind(await readTensors(await readFile(`${models}net-built.params`)));
} catch (error) {
  if (!(error instanceof RelayScopeError)) throw error;
  console.log(`Refused: ${error.message}`);
}
