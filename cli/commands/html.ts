// relayscope html: writes a run and the inspector as one file.
import { checkPageSize } from "relayscope";
import { type Arguments, type Command, CommandError } from "../command.js";
import { readBytes } from "../files.js";
import { modelOperand } from "../model.js";
import { readScene, sceneOptions, sceneToShare } from "../scene.js";
import { savePage } from "../sharing.js";
import { Output } from "../writing.js";

export const command: Command = {
  name: "html",
  summary: "Write one HTML file with the inspector, the model and its data, which works offline",
  operands: modelOperand,
  options: { ...sceneOptions, out: { value: "FILE", help: "The file to write" } },
  examples: [["For a bug report", "model.onnx --input input=image.npy --select /1/Relu --out report.html"]],
  run,
};

async function run(args: Arguments): Promise<void> {
  const out = args.text("out");
  if (out === undefined) throw new CommandError("--out FILE is missing; see `relayscope html --help`");
  const source = await readBytes(args.operands[0]);
  const scene = await readScene(args, source);
  const output = new Output(out, "HTML");
  // Only a run can tell how much of the other files is used.
  checkPageSize({ ...scene, files: [], reference: undefined });
  await savePage(await sceneToShare(args, scene, source), args, output);
}
