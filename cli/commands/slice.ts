// relayscope slice: cuts out a part of a model.
import { type Arguments, type Command, CommandError } from "../command.js";
import { expandRanges, modelOperand, modelOptions, openModel } from "../model.js";
import { modelOutOptions, prepareToDeliver } from "../program.js";
import { stagedModel, stageOptions } from "../stages.js";

const cuts = {
  from: { value: "NAME", repeats: true, help: "A layer whose result becomes an input" },
  to: { value: "NAME", repeats: true, help: "A layer whose result becomes an output; by default the model's own" },
  expose: { value: "NAME", repeats: true, help: "A layer whose result is returned as well; %0..%9 is a range" },
};

export const command: Command = {
  name: "slice",
  summary: "Cut out the part between layers, or return inner results too, as Relay text or ONNX",
  operands: modelOperand,
  options: { ...cuts, ...modelOptions, ...stageOptions, ...modelOutOptions },
  examples: [
    ["The middle of a network", "model.relay --from %3 --to %8"],
    [
      "The start of an ONNX model, with its weights",
      "model.onnx --to /1/Relu --out head.relay --out-params head.params",
    ],
    ["The same as an ONNX file", "model.onnx --to /1/Relu --out head.onnx"],
    ["The whole model, with one more output", "model.relay --expose %3"],
  ],
  run,
};

async function run(args: Arguments): Promise<void> {
  if (!args.anyOf(cuts)) throw new CommandError("--from, --to or --expose is missing; see `relayscope slice --help`");
  const opened = await openModel(args);
  const deliver = prepareToDeliver(args, "Relay text");
  const whole = await stagedModel(opened, args);
  const [from, to, exposed] = Object.keys(cuts).map((option) => expandRanges(args.all(option), whole.nodes.length));
  const model = await opened.located(() => {
    const part = from.length + to.length > 0 ? whole.slice({ from, to }) : whole;
    return exposed.length > 0 ? part.withOutputs(exposed) : part;
  });
  await deliver({ model, text: () => opened.located(() => model.toText()) });
}
