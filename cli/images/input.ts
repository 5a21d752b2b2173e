// Makes an image into the tensor that one of a model's inputs takes.
import { type Model, RelayScopeError, type Tensor, type TypeInfo } from "relayscope";
import { findSpelling, messageOf, parameterNames } from "../../common/basics.js";
import { layoutsFor } from "../../common/images.js";
import { decodeImage } from "../../common/pictures/decode.js";
import { describePicture } from "../../common/pictures/picture.js";
import { prepareImage } from "../../common/pictures/prepare.js";
import { type Arguments, CommandError } from "../command.js";
import { reportNote } from "../diagnostics.js";
import { nameOf } from "../files.js";
import type { GivenInput } from "../named-files.js";
import { listSome, typeText } from "../words.js";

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
  const [layouts, axes] = [layoutsFor(type.shape), args.text("image-layout")];
  if (!type.dtype || !layouts.includes(axes ?? layouts[0])) {
    const kind = layouts.length > 0 && axes ? `an image in ${axes}` : "a grey or colour image";
    throw new RelayScopeError("binding", `${name} is ${typeText(type)}, which cannot be ${kind}`);
  }
  const picture = await decodeImage(bytes).catch((cause) => {
    throw new RelayScopeError("file", messageOf(cause), { cause });
  });
  try {
    const { tensor, choices } = prepareImage(picture, type, {
      resize: args.text("resize"),
      normalise: args.text("normalise"),
      layout: axes,
      background: args.text("background"),
    });
    const { resize, normalise, layout, background } = choices;
    const how = `--resize ${resize} --normalise ${normalise} --image-layout ${layout}`;
    const ground = background ? ` --background ${background}, which shows where it is transparent` : "";
    reportNote(`${nameOf(file)} (${describePicture(picture)}) became ${name}, ${typeText(tensor)}, by ${how}${ground}`);
    return [name, tensor];
  } catch (error) {
    throw new CommandError(`${nameOf(file)} cannot become ${name}: ${messageOf(error)}`);
  }
}
