// relayscope html: writes a run and the inspector as one file.
import { readFile } from "node:fs/promises";
import { encodePage } from "relayscope";
import { type Arguments, type Command, CommandError } from "../command.js";
import { checkWritable, readBytes, writeWhole } from "../files.js";
import { inspectorFile } from "../inspector.js";
import { modelOperand } from "../model.js";
import { readCarried, readScene, sceneOptions, withFingerprint } from "../scene.js";
import { stderr } from "../terminal.js";

export const htmlCommand: Command = {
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
  const template = await readFile(inspectorFile("standalone.html"), "utf8");
  const source = await readBytes(args.operands[0]);
  const { scene, paths } = await readScene(args, source);
  checkWritable(out, paths);
  const page = Buffer.from(await encodePage(template, await withFingerprint(args, scene, source), readCarried));
  writeWhole(out, page);
  stderr.print([`Saved ${out} (${(page.length / 1e6).toFixed(1)} MB)`]);
}
