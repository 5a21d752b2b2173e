// The task of "From ONNX to loops".
import { type Check, expectShape, type Floats, isClose, runAnswer, wrong } from "./check.js";

const original = `def @main(%x: Tensor[(2, 4), float32], %w: Tensor[(3, 4), float32]) {
  nn.relu(nn.dense(negative(%x), %w))
}`;

const oneKernel: Check = async (figure) => {
  for (const seed of [1, 2, 3]) {
    const { values } = await figure.evaluate<Floats>(["x", "w", "output"], { text: original, seed, until: [] });
    const { output } = (await runAnswer(figure, { inputs: { x: values.x, w: values.w } })).values;
    const { data } = expectShape(output, [2, 3]);
    if (isClose(data, values.output.data)) continue;
    if (data.some((value) => value < 0))
      wrong("The result has negative values, and the original's never has. What comes last?");
    wrong("The result is no longer the same. The sign has to be changed somewhere before the ReLU.");
  }
  const { nodes } = await runAnswer(figure, { stage: "FuseOps" });
  const functions = nodes.filter(({ op }) => op === "fn");
  const kernels = functions.map(({ name }) =>
    nodes.flatMap(({ parent, op }) => (parent === name ? op : [])).join(" + "),
  );
  if (kernels.length !== 1)
    wrong(
      `The result is right, but there are ${kernels.length} kernels: ${kernels.join("; ")}. What does nn.dense take in?`,
    );
  return `It gives the same results, from one kernel: ${kernels[0]}.`;
};

export const passChecks = { "one-kernel": oneKernel };
