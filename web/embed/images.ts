// Makes the images that an author gives as inputs into tensors, as the command would.
import type { Tensor } from "relayscope";
import { findSpelling, messageOf } from "../../common/basics.js";
import { type ImageChoices, prepareImage } from "../../common/pictures/prepare.js";
import { readPicture } from "../inputs/pictures.js";
import { isImage } from "../logic/files.js";
import type { Item } from "../panels.js";

type ImageInput = string | ({ image: string } & ImageChoices);

export function isImageInput(value: unknown): value is ImageInput {
  if (typeof value === "string") return isImage({ name: value.replace(/[?#].*/s, "") });
  return typeof (value as { image?: unknown } | null)?.image === "string";
}

/** There are no `items` if the text does not load, and without an input's type an image cannot become a tensor. */
export async function imageTensors(
  inputs: [string, unknown][],
  items: readonly Item[],
  download: (url: string) => Promise<{ contents: Blob }>,
): Promise<Record<string, Tensor>> {
  const parameters = new Map(items.filter(({ role }) => role !== "node").map((item) => [item.name, item]));
  const convert = async ([name, value]: [string, unknown]) => {
    const { image, ...choices } = typeof value === "string" ? { image: value } : (value as Exclude<ImageInput, string>);
    try {
      const parameter = parameters.get(findSpelling(name, [...parameters.keys()]) ?? "");
      if (!parameter) throw new Error(items.length > 0 ? "there is no such parameter" : "the model does not load");
      const picture = await readPicture((await download(image)).contents);
      return [parameter.name, prepareImage(picture, parameter, choices).tensor];
    } catch (error) {
      throw new Error(`The image for "${name}" is not used: ${messageOf(error)}`);
    }
  };
  return Object.fromEntries(await Promise.all(inputs.map(convert)));
}
