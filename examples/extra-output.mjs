// Returns an inner `add` as a further output, through a mutator, without computing it twice.
// Usage: node examples/extra-output.mjs
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { ExprMutator, load, loadFile, readTensor, relay } from "relayscope";

const models = fileURLToPath(new URL("models/", import.meta.url));
const model = await loadFile(`${models}tf-scoped.relay`, { params: `${models}tf-scoped.params` });
const image = await readTensor(await readFile(`${models}tf-scoped-input.npy`));

class CollectAdds extends ExprMutator {
  /** @type {import("relayscope").Expr[]} */
  found = [];

  /** @override @param {import("relayscope").CallExpr} call */
  visitCall(call) {
    // `after` is the node in the new graph. Had anything above it changed, `call` would be a second copy.
    const after = super.visitCall(call);
    if (after.op === "add") this.found.push(after);
    return after;
  }
}

const collect = new CollectAdds();
const body = collect.visit(model.main.body);
const main = relay.fn(model.main.params, relay.tuple([body, ...collect.found]));
export const exposed = await load(main, { params: model.params });
console.log(`Outputs: ${exposed.outputs.map(({ name }) => name).join(", ")}`);

export const [scores, sum] = (await exposed.run({ "Rcnn_ctcV3/Inputs": image }, { keep: [] })).outputs;
console.log(`${collect.found[0]} has the shape ${sum.shape.join(" x ")}`);
