// From a decoded image to an input's tensor, with a default for each choice.
import type { Tensor, TypeInfo } from "relayscope";
import {
  imageShape,
  imageTensor,
  layoutsFor,
  normalisationNames,
  placement,
  resizingNames,
  sizeIn,
  usualNormalisation,
} from "../images.js";
import { draw } from "./draw.js";
import { type Ground, grounds, usualGround } from "./ground.js";
import { type Picture, whiteOf } from "./picture.js";

/** By the names that can be typed. */
export interface ImageChoices {
  resize?: string;
  normalise?: string;
  layout?: string;
  background?: string;
}

export interface PreparedImage {
  tensor: Tensor;
  /** Those that were made or taken. An opaque image has no background. */
  choices: ImageChoices;
}

function checkChoices(choices: ImageChoices, known: Record<string, readonly string[]>): void {
  for (const [key, value] of Object.entries(choices)) {
    if (!Object.hasOwn(known, key)) throw new Error(`${key} is not one of ${Object.keys(known).join(", ")}`);
    if (value !== undefined && !known[key].includes(value))
      throw new Error(`${key} may be ${known[key].join(", ")}, but not ${value}`);
  }
}

export function prepareImage(
  picture: Picture,
  { dtype, shape: dimensions }: TypeInfo,
  asked: ImageChoices,
): PreparedImage {
  const layouts = layoutsFor(dimensions);
  if (!dtype || !dimensions || layouts.length === 0) throw new Error("the input cannot be a grey or colour image");
  const presets = Object.keys(normalisationNames);
  checkChoices(asked, { resize: Object.keys(resizingNames), normalise: presets, layout: layouts, background: grounds });

  const usual = usualNormalisation(dtype, whiteOf(picture.data));
  const { resize = "crop", layout = layouts[0] } = asked;
  const normalise = asked.normalise ?? (presets.find((name) => normalisationNames[name] === usual) as string);
  const fitting = usualGround(picture);
  const background = fitting && ((asked.background as Ground | undefined) ?? fitting);
  const shape = imageShape(dimensions, layout);
  const size = sizeIn(shape, layout);
  const samples = draw(picture, size, placement(picture, size, resizingNames[resize]), background);
  const tensor = imageTensor(samples, { dtype, shape, layout, normalisation: normalisationNames[normalise] });
  return { tensor, choices: { resize, normalise, layout, background } };
}
