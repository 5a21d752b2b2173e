// Makes an image into the tensor that one of a model's inputs takes.
import { type Model, RelayScopeError, type Tensor, type TypeInfo } from "relayscope";
import { findSpelling, parameterNames } from "../../common/basics.js";
import { imageShape, imageTensor, layoutsFor, placement, sizeIn, usualNormalisation } from "../../common/images.js";
import type { Arguments } from "../arguments.js";
import { CommandError } from "../command.js";
import { reportNote } from "../diagnostics.js";
import { nameOf } from "../files.js";
import type { GivenInput } from "../inputs.js";
import { listSome, typeText } from "../words.js";
import { decodeImage } from "./decode.js";
import { normalisationNames, resizingNames } from "./options.js";
import { orientationOf, upright } from "./orientation.js";
import { resample } from "./resample.js";

function findPort(model: Model, asked: string): [string, TypeInfo] {
  const names = parameterNames(model);
  const name = findSpelling(asked, names);
  if (name === undefined) throw new RelayScopeError("name", `there is no input ${asked}; there are ${listSome(names)}`);
  return [name, model.inputs.find((input) => input.name === name) ?? model.params[name]];
}

export async function imageInput(
  { name: asked, file, bytes }: GivenInput & { name: string },
  model: Model,
  args: Arguments,
): Promise<[string, Tensor]> {
  const [name, type] = findPort(model, asked);
  const { dtype, shape: dimensions } = type;
  const layouts = layoutsFor(dimensions);
  const layout = args.text("image-layout") ?? layouts[0];
  if (!dtype || !dimensions || !layouts.includes(layout)) {
    const kind = layouts.length > 0 ? `an image in ${layout}` : "a grey or colour image";
    throw new RelayScopeError("binding", `${name} is ${typeText(type)}, which cannot be ${kind}`);
  }
  const resizing = args.text("resize") ?? "crop";
  const preset =
    args.text("normalise") ??
    Object.keys(normalisationNames).find((key) => normalisationNames[key] === usualNormalisation(dtype));
  const normalisation = normalisationNames[preset as string];

  const contents = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const picture = upright(await decodeImage(contents), orientationOf(contents));
  const shape = imageShape(dimensions, layout);
  const size = sizeIn(shape, layout);
  const rgba = resample(picture, size, placement(picture, size, resizingNames[resizing]));
  try {
    const tensor = imageTensor(rgba, { dtype, shape, layout, normalisation });
    const how = `--resize ${resizing} --normalise ${preset} --image-layout ${layout}`;
    reportNote(`${nameOf(file)} (${picture.width} × ${picture.height}) became ${name}, ${typeText(tensor)}, by ${how}`);
    return [name, tensor];
  } catch (error) {
    throw new CommandError(`--normalise ${preset} does not suit ${name}: ${(error as Error).message}`);
  }
}
