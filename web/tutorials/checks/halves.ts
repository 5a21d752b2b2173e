// The tasks of "Half a model, and extra outputs".
import type { Value } from "relayscope";
import { type Check, expectShape, type Floats, isClose, reference, runAnswer, shapeText, wrong } from "./check.js";
import { digitOf } from "./lenet.js";

const lenet = { src: "../examples/lenet.relay", params: "../examples/lenet.params" };
const digits = [7, 2];

async function original(digit: number, names: string[]): Promise<Record<string, Floats>> {
  return (await reference(lenet).evaluate<Floats>(names, { inputs: { digit: digitOf(digit) } })).values;
}

const extraOutput: Check = async (figure) => {
  for (const digit of digits) {
    const { output } = (await runAnswer<Value>(figure, { inputs: { digit: digitOf(digit) } })).values;
    if (!Array.isArray(output) || output.length !== 2)
      wrong(`The result is ${shapeText(output)}. The last line should be a tuple of two, as in (a, b).`);
    const chances = expectShape(output[0], [1, 10], "The first field");
    const features = expectShape(output[1], [1, 84], "The second field");
    const expected = await original(digit, ["output", "%13", "%14", "%15", "%17"]);
    const holds = (tensor: Floats, name: string) => isClose(tensor.data, expected[name].data);
    if (holds(chances, "%17")) wrong("The first field holds the scores from before nn.softmax.");
    if (!holds(chances, "output")) wrong(`For a ${digit}, the first field is not what LeNet gave before.`);
    if (holds(features, "%13") || holds(features, "%14"))
      wrong(
        "The second field has the right shape, but is from before the ReLU. The last nn.dense reads what comes after it.",
      );
    if (!holds(features, "%15")) wrong(`For a ${digit}, the second field is not what the last nn.dense reads.`);
  }
  return "Both fields match LeNet's own tensors, for a 7 and for a 2.";
};

const secondHalf: Check = async (figure) => {
  const { nodes } = await runAnswer(figure);
  const input = nodes.find(({ role, shape }) => role === "input" && shape?.join() === "1,400");
  if (!input) wrong("@main has no input of shape (1, 400) yet. Give it one in place of %digit.");
  for (const digit of digits) {
    const expected = await original(digit, ["%9", "output"]);
    const { values, nodes: ran } = await runAnswer(figure, { inputs: { [input.name]: expected["%9"] } });
    if (isClose(expectShape(values.output, [1, 10]).data, expected.output.data)) continue;
    const needed = ran.filter(({ name, generated }) => generated && ran.some(({ inputs }) => inputs.includes(name)));
    if (needed.length > 0)
      wrong(`It still reads ${needed[0].name}, which has no value of its own. Start from %${input.name}.`);
    wrong(`Given the 400 values of a ${digit}, it does not give what the whole LeNet does.`);
  }
  return "Fed by the first half, it gives what the whole LeNet does, for a 7 and for a 2.";
};

export const halvesChecks = { "extra-output": extraOutput, "second-half": secondHalf };
