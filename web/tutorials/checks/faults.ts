// The tasks of "Hunting a NaN and a divergence".
import type { Value } from "relayscope";
import { countOf } from "../../logic/numbers.js";
import { type Check, expectShape, type Floats, isClose, net, reference, runAnswer, wrong } from "./check.js";

const countNans = ({ data }: Floats) => data.filter(Number.isNaN).length;

const firstNan: Check = async (figure) => {
  const chosen = figure.selection ?? "";
  const operands = figure.nodes.find(({ name }) => name === chosen)?.inputs ?? [];
  const { values } = await runAnswer(figure, {}, [chosen, ...operands]);
  const count = countNans(values[chosen]);
  if (count === 0) wrong(`${chosen} has no NaN. Look further down.`);
  const source = operands.find((name) => countNans(values[name]) > 0);
  if (source) wrong(`${chosen} only passes them on: its operand ${source} has NaNs already.`);
  return `${chosen} has ${countOf(count, "NaN")}, and its operands have none.`;
};

const nanHunt = { src: "../examples/nan-hunt.relay" };

/** With these no pixel's length is near 0, so the original has no NaN, and a small guard changes nothing. */
const harmless = {
  image: Float32Array.from({ length: 3 * 16 * 16 }, (_, i) => 1 + Math.sin(i) / 2),
  "conv1.weight": Float32Array.from({ length: 4 * 3 * 3 * 3 }, (_, i) => (1 + Math.floor(i / 27) + Math.cos(i)) / 100),
};

const mendNan: Check = async (figure) => {
  const images = { "this image": {}, "another image": { seed: 1 }, "an image of zeros": { inputs: { image: 0 } } };
  for (const [image, trial] of Object.entries(images)) {
    const { values, nodes } = await runAnswer(figure, trial);
    if (expectShape(values.output, [1, 10]).data.every(Number.isFinite)) continue;
    const names = nodes.filter(({ dtype, readable }) => readable && dtype === "float32").map(({ name }) => name);
    const { values: all } = await runAnswer(figure, trial, names);
    const first = names.find((name) => !all[name].data.every(Number.isFinite));
    wrong(`For ${image} the scores are still not finite. It begins at ${first}.`);
  }
  const trial = { inputs: harmless, seed: 0 };
  const { values: expected } = await reference(nanHunt).evaluate<Floats>(["output"], trial);
  if (!isClose((await runAnswer(figure, trial)).values.output.data, expected.output.data, 1e-3))
    wrong(
      "The NaNs are gone, but the scores have changed for an image that had none. Keep the scaling, with a tiny guard.",
    );
  return "The scores are finite, even for an image of zeros, and unchanged where they were finite before.";
};

const flat = (value: Value): number[] => (Array.isArray(value) ? value.flatMap(flat) : [...(value as Floats).data]);

const divergence: Check = async (figure) => {
  const ours = (await runAnswer(figure)).nodes.filter(({ role }) => role === "node").map(({ name }) => name);
  const names = (await reference(net).run()).nodes.map(({ name }) => name).filter((name) => ours.includes(name));
  const another = Float32Array.from({ length: 3 * 16 * 16 }, (_, i) => Math.sin(i * i));
  for (const inputs of [{}, { input: another }] as Record<string, Float32Array>[]) {
    const { values } = await runAnswer<Value>(figure, { inputs }, [...names, "output"]);
    const { values: expected } = await reference(net).evaluate<Value>([...names, "output"], { inputs });
    const differs = (name: string) => !isClose(flat(values[name]), flat(expected[name]));
    if (differs("output"))
      wrong(
        `The scores still differ from the original's. The first node to differ is ${names.find(differs) ?? "the last"}.`,
      );
  }
  return "The scores are the original's, for this input and for another.";
};

export const faultChecks = { "first-nan": firstNan, "mend-nan": mendNan, divergence };
