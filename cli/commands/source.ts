// relayscope source: turns a model into code that builds it.
import type { SourceLanguage } from "relayscope";
import type { Arguments, Command } from "../command.js";
import { reportNote } from "../diagnostics.js";
import { contentsNamedBy } from "../endings.js";
import { modelOperand, modelOptions, openModel } from "../model.js";
import { outFileOf, prepareToDeliver, programOptions } from "../program.js";
import { stagedModel, stageOptions } from "../stages.js";

export const command: Command = {
  name: "source",
  summary: "Turn a model into JavaScript or Python that builds it, to edit",
  operands: modelOperand,
  options: {
    language: {
      value: "NAME",
      choices: ["js", "python"],
      alias: "lang",
      help: "By default js, unless --out ends in .py",
    },
    ...modelOptions,
    ...stageOptions,
    ...programOptions,
    "out-constants": { value: "FILE", help: "Save the constants that the code takes, as 0, 1 and so on" },
  },
  examples: [
    ["For Relayscope's builder", "model.onnx --out model.mjs --out-params model.params"],
    ["For TVM", "model.relay --language python"],
  ],
  run,
};

async function run(args: Arguments): Promise<void> {
  const opened = await openModel(args);
  const isNamedPython = contentsNamedBy(outFileOf(args) ?? "") === "Python";
  const language = args.text<SourceLanguage>("language") ?? (isNamedPython ? "python" : "js");
  const deliver = prepareToDeliver(args, language === "js" ? "JavaScript" : "Python", {
    "out-constants": ({ constants }) => Object.fromEntries(constants.entries()),
  });
  const model = await stagedModel(opened, args);
  const text = await opened.located(() => model.toSource(language));
  await deliver({ model, text: () => text, details: { language } });
  if (text.includes("constants[") && !args.has("out-constants")) {
    reportNote("the code takes the model's constants; --out-constants FILE saves them");
  }
}
