// Every call in the recorded Relay and ONNX cases, cut out with the values of its operands.
import { readdirSync, readFileSync } from "node:fs";
import { listOperators, load, relay } from "relayscope";
import { decodeTensor } from "./recorded.mjs";

function casesIn(path) {
  const folder = new URL(path, import.meta.url);
  return readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .flatMap((name) => readFileSync(new URL(name, folder), "utf8").trim().split("\n"))
    .map((line) => JSON.parse(line));
}

/** A node's attributes are plain numbers, which round an integer beyond 2^53. */
const isExact = ({ attributes }) =>
  Object.values(attributes)
    .flat()
    .every((value) => !(Math.abs(value) > 2 ** 53 && Math.abs(value) < 2 ** 65));

const decodeAll = (inputs) => Object.fromEntries(Object.entries(inputs).map(([key, one]) => [key, decodeTensor(one)]));

/** By operator: `{ op, attributes, operands, label }`, up to `most` for each, no two with the same attributes. */
export async function recordedCalls(most) {
  const calls = new Map((await listOperators()).map(({ name }) => [name, new Map()]));
  const programs = [
    ...casesIn("../cases/").flatMap(({ name, text, inputs, error }) => (error ? [] : [{ name, source: text, inputs }])),
    ...casesIn("../fixtures/onnx/").map(({ name, model, runs }) => ({
      name,
      source: Buffer.from(model, "base64"),
      inputs: runs[0].inputs,
    })),
  ];
  const keyOf = ({ attributes, dtype }) =>
    JSON.stringify([dtype, attributes], (_, one) => (typeof one === "bigint" ? `${one}` : one));
  const isWanted = (node) => calls.get(node.op)?.size < most && !calls.get(node.op).has(keyOf(node)) && isExact(node);
  for (const { name, source, inputs } of programs) {
    const model = await load(source);
    const trace = model.nodes.some(isWanted) ? await model.run(decodeAll(inputs), { keep: "all" }) : undefined;
    for (const node of model.nodes) {
      if (!isWanted(node) || !trace.names.includes(node.name)) continue;
      const { op, attributes, parent } = node;
      calls
        .get(op)
        .set(keyOf(node), { op, attributes, parent, operands: trace.operands(node.name), label: `${op} in ${name}` });
    }
    trace?.dispose();
    model.dispose();
  }
  // In a loop each operand has its last value, and those may be of different rounds.
  const preferred = (found) => (found.some(({ parent }) => !parent) ? found.filter(({ parent }) => !parent) : found);
  return new Map([...calls].map(([op, found]) => [op, preferred([...found.values()])]));
}

/** A model of the one call, with a parameter for each tensor among its operands. */
export function modelOf({ op, attributes, operands }) {
  const parameters = [];
  const variableFor = (value) => {
    if (Array.isArray(value)) return relay.tuple(value.map(variableFor));
    parameters.push(relay.var(`a${parameters.length}`, { shape: value.shape, dtype: value.dtype }));
    return parameters.at(-1);
  };
  return load(relay.fn(parameters, relay.call(op, operands.map(variableFor), attributes)));
}

/** The tensors that such a model gives for these operands. */
export async function resultsOf(model, operands) {
  const inputs = Object.fromEntries(operands.flat(Infinity).map((tensor, i) => [`a${i}`, tensor]));
  const trace = await model.run(inputs, { kernels: "reference" });
  const { outputs } = trace;
  trace.dispose();
  return outputs;
}
