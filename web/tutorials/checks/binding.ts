// The task of "Binding parameters by name".
import { type Check, expectShape, type Floats, isClose, net, reference, runAnswer, wrong } from "./check.js";

/** The operands of nn.batch_norm after its data. */
const operands = [
  ["bn.weight", "the scale"],
  ["bn.bias", "the shift"],
  ["bn.running_mean", "the mean"],
  ["bn.running_var", "the variance"],
];

const batchNorm: Check = async (figure) => {
  const { values, nodes } = await runAnswer(figure);
  const generated = nodes.filter((node) => node.generated).map(({ name }) => name);
  if (generated.length > 0) wrong(`These still have generated values, not those of the file: ${generated.join(", ")}.`);
  const keys = operands.map(([key]) => key);
  const { values: expected } = await reference(net).evaluate<Floats>(["output", ...keys]);
  if (isClose(expectShape(values.output, [1, 10]).data, expected.output.data))
    return "All ten scores are those of the original program.";

  const names = nodes.find(({ op }) => op === "nn.batch_norm")?.inputs.slice(1) ?? [];
  const { values: taken } = await runAnswer(figure, {}, names);
  for (const [i, name] of names.entries()) {
    const key = keys.find((candidate) => isClose(taken[name].data, expected[candidate].data));
    if (key !== keys[i])
      wrong(`The shapes fit, but ${name} is ${operands[i][1]}, and it holds ${key ?? "other values"}.`);
  }
  return wrong(
    "The scores differ from the original's, so something else has changed. Press Reset, and bind only those four.",
  );
};

export const bindingChecks = { "batch-norm": batchNorm };
