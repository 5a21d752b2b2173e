// relayscope link: prints a URL that holds a run.
import type { Arguments, Command } from "../command.js";
import { readBytes } from "../files.js";
import { modelOperand } from "../model.js";
import { readScene, sceneOptions, sceneToShare } from "../scene.js";
import { baseOption, linkOf, printLink } from "../sharing.js";
import { Output } from "../writing.js";

export const command: Command = {
  name: "link",
  summary: "Print a link that opens this run in the inspector, and checks that it reproduces",
  operands: modelOperand,
  options: {
    ...sceneOptions,
    ...baseOption,
    out: { value: "FILE", help: "Write the link to a file too, for one that is too long for a command line" },
  },
  examples: [
    ["A question about one node", 'model.relay --fill 0 --select %3 --note "Why is this all zeros?"'],
    ["For a copy of the inspector that you host", "model.onnx --fill 0 --base https://example.org/relayscope/"],
    ["A disagreement, for the reader to see", "model.onnx --input image.npy --reference tensors.npz"],
    ["The fused program", "model.onnx --fill 0 --stage FuseOps"],
  ],
  run,
};

async function run(args: Arguments): Promise<void> {
  const source = await readBytes(args.operands[0]);
  const scene = await readScene(args, source);
  const path = args.text("out");
  const out = path === undefined ? undefined : new Output(path, "a link");
  // What does not fit in a link now will not fit after the run.
  await linkOf(scene, args);
  await printLink(await sceneToShare(args, scene, source), args, { out });
}
