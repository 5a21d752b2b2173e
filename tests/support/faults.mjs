// Seeded faults in a model, each with the node that a comparison should point to.
import { compare, load } from "relayscope";
import { chooser } from "./random-networks.mjs";

/** Neighbouring seeds would make nearly the same first choice. */
const scatteredChooser = (seed) => chooser(Math.imul(seed + 1, 0x9e3779b9));
const shifted = (value) => `${Number(value) + 0.25}f`;
/** An attribute or a literal as it is printed, and another that the operator also takes. */
const EDITS = [
  [/(?<=a_max=)[\d.]+f/, (value) => `${parseFloat(value) / 4}f`],
  [/padding=\[1, 1, 1, 1\]/, () => "padding=[2, 1, 0, 1]"],
  [/(?<=nn\.(?:batch|layer)_norm\([^=]*)\)(?=;)/, () => ", epsilon=0.25f)"],
  [/(?<=nn\.softmax\(%\w+, axis=)-?\d/, () => "-2"],
  [/(?<=(?:divide|add)\(%\d+, )[\d.]+(?:e-\d+)?f/, (value) => shifted(parseFloat(value))],
  [/(?<=qnn\.requantize\(.*f, -?\d+, )[\d.]+f/, (value) => `${parseFloat(value) * 2}f`],
];

/**
 * Changes one element of one weight. One that meets only zeros, such as a row of an embedding that is not looked up,
 * changes no value and is no fault, so another is drawn.
 */
export async function withWrongWeight(model, inputs, trace, seed) {
  const { pick, between } = scatteredChooser(seed);
  const weights = model.nodes.flatMap((node) => node.inputs).filter((name) => name in model.params);
  for (;;) {
    const name = pick(...weights);
    const weight = model.params[name];
    const index = between(0, weight.data.length - 1);
    if (weight.dtype === "float32") weight.data[index] += 1 + Math.abs(weight.data[index]);
    else weight.data[index] ^= 64;
    const node = model.nodes.find((node) => node.inputs.includes(name)).name;
    const faulty = await model.run({ ...inputs, [name]: weight });
    if (hasChanged(trace, faulty, node)) return { faulty, node, what: `${name}[${index}]` };
    faulty.dispose();
  }
}

/** Changes one attribute in the model's text, which is loaded again as a program of its own. Nothing if none can be. */
export async function withWrongAttribute(model, inputs, trace, seed) {
  const { between } = scatteredChooser(seed);
  const lines = model.toText({ types: false }).split("\n");
  const sites = lines.flatMap((line, index) =>
    /^ {2}%\d+ = /.test(line) ? EDITS.filter(([pattern]) => pattern.test(line)).map((edit) => [index, edit]) : [],
  );
  while (sites.length > 0) {
    const [[index, edit]] = sites.splice(between(0, sites.length - 1), 1);
    const line = lines[index].replace(...edit);
    const edited = await load(lines.with(index, line).join("\n"), { params: model.params });
    const faulty = await edited.run(inputs);
    edited.dispose();
    const node = line.match(/%\d+/)[0];
    if (hasChanged(trace, faulty, node)) return { faulty, node, what: line.trim() };
    faulty.dispose();
  }
}

/** By more than a hundredth of the tensor's deviation, judged without `compare`. */
function hasChanged(trace, faulty, node) {
  const [before, after] = [trace, faulty].map((side) => [side.get(node)].flat()[0]);
  const least = before.dtype === "float32" ? trace.stats(node).std / 100 : 1;
  return before.data.some((value, index) => !(Math.abs(Number(value) - Number(after.data[index])) <= least));
}

/** What is wrong with the answers for one fault, if anything. */
export async function misjudged(trace, { faulty, node, what }) {
  const { first } = await compare(trace, faulty);
  const { rows } = await compare(trace, faulty, { isolate: true });
  faulty.dispose();
  const blamed = rows.filter((row) => !row.ok).map((row) => row.name);
  if (first !== node) return `${what} is at ${node}, but the first difference is ${first}`;
  if (blamed.join() !== node) return `${what} is at ${node}, but isolation blames ${blamed.join(", ")}`;
}
