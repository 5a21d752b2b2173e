// Preprocesses an image as a network expects it: its size, layout and normalisation.
import type { Dimension, DType, Tensor } from "relayscope";
import { isFloat } from "./basics.js";
import { tensorOf } from "./elements.js";
import { greyAt, type Size, whiteOf } from "./pictures/picture.js";

/** For a dimension that the model leaves open. */
const usualSide = 224;

/** Each gives the factors by which the image's width and height are scaled, about its centre. */
export const resizings: Record<string, (across: number, down: number) => [number, number]> = {
  "Crop the centre": (across, down) => [Math.max(across, down), Math.max(across, down)],
  "Crop as ImageNet (224 of 256)": (across, down) => [Math.max(across, down) / 0.875, Math.max(across, down) / 0.875],
  Stretch: (across, down) => [across, down],
  "Fit, with black bars": (across, down) => [Math.min(across, down), Math.min(across, down)],
};

interface Normalisation {
  /** Of each channel, in levels from 0 to `white`. One number serves all. */
  mean: number[];
  deviation: number[];
  isBgr?: boolean;
  /** By default 255. */
  white?: number;
}

export const normalisations: Record<string, Normalisation> = {
  "0 to 1": { mean: [0], deviation: [255] },
  "-1 to 1": { mean: [127.5], deviation: [127.5] },
  "ImageNet mean and deviation": { mean: [123.675, 116.28, 103.53], deviation: [58.395, 57.12, 57.375] },
  "Caffe: BGR less the mean": { mean: [103.939, 116.779, 123.68], deviation: [1], isBgr: true },
  "1 to 0, for dark ink on white": { mean: [255], deviation: [-255] },
  "0 to 255": { mean: [0], deviation: [1] },
  "0 to 65535": { mean: [0], deviation: [1], white: 65535 },
  "-128 to 127": { mean: [128], deviation: [1] },
};

/** The presets, by names that can be typed. */
export const normalisationNames: Record<string, string> = {
  "0..1": "0 to 1",
  "-1..1": "-1 to 1",
  imagenet: "ImageNet mean and deviation",
  caffe: "Caffe: BGR less the mean",
  "1..0": "1 to 0, for dark ink on white",
  "0..255": "0 to 255",
  "0..65535": "0 to 65535",
  "-128..127": "-128 to 127",
};

export const resizingNames: Record<string, string> = {
  crop: "Crop the centre",
  imagenet: "Crop as ImageNet (224 of 256)",
  stretch: "Stretch",
  fit: "Fit, with black bars",
};

/** The layouts in which a tensor of this shape could be a grey or colour image, the likeliest first. */
export function layoutsFor(shape: Dimension[] | null): string[] {
  const fitting = ["NCHW", "NHWC", "CHW", "HWC", "HW"].filter((layout) => layout.length === shape?.length);
  const channelsOf = (layout: string) => (layout.includes("C") ? shape?.[layout.indexOf("C")] : 1);
  return [3, 1, undefined].flatMap((wanted) =>
    fitting.filter((layout) => (wanted ? channelsOf(layout) === wanted : typeof channelsOf(layout) !== "number")),
  );
}

export function imageShape(dimensions: Dimension[], layout: string): number[] {
  const usual: Record<string, number> = { N: 1, C: 3, H: usualSide, W: usualSide };
  return dimensions.map((extent, axis) => (typeof extent === "number" ? extent : usual[layout[axis]]));
}

export function sizeIn(shape: number[], layout: string): Size {
  return { width: shape[layout.indexOf("W")], height: shape[layout.indexOf("H")] };
}

/** `white` is the image's highest level. An integer input takes 16 bits as they are, if it is wide enough. */
export function usualNormalisation(dtype: DType, white = 255): string {
  if (isFloat(dtype)) return "0 to 1";
  if (white > 255 && /16|32|64/.test(dtype)) return "0 to 65535";
  return dtype === "int8" ? "-128 to 127" : "0 to 255";
}

/** Where the whole image goes on the target: left, top, width and height. */
export function placement(image: Size, target: Size, resizing: string): [number, number, number, number] {
  const [across, down] = resizings[resizing](target.width / image.width, target.height / image.height);
  const [width, height] = [image.width * across, image.height * down];
  return [(target.width - width) / 2, (target.height - height) / 2, width, height];
}

interface Encoding {
  dtype: DType;
  shape: number[];
  layout: string;
  normalisation: string;
}

/** Below this, as in a 12-bit sensor's images, rounding 16 bits to 8 leaves at most 4 of them. */
const dimLevel = 2 ** 12;

function checkRounding(rgba: Uint16Array, dtype: DType): void {
  const brightest = rgba.reduce((most, level) => Math.max(most, level), 0);
  if (brightest >= dimLevel || rgba.every((level) => level % 257 === 0)) return;
  throw new Error(
    `Its 16-bit levels reach only ${brightest} of 65535, and would be nearly black as 8 bits in ${dtype}.`,
  );
}

/** `rgba` is already of the tensor's size. Every member of a batch is the same image. */
export function imageTensor(rgba: ArrayLike<number>, { dtype, shape, layout, normalisation }: Encoding): Tensor {
  const { mean, deviation, isBgr, white = 255 } = normalisations[normalisation];
  const { width, height } = sizeIn(shape, layout);
  const channels = shape[layout.indexOf("C")] ?? 1;
  const isPlanar = !layout.endsWith("C");
  const [isWhole, storedWhite] = [!isFloat(dtype), whiteOf(rgba)];
  if (isWhole && storedWhite > white) checkRounding(rgba as Uint16Array, dtype);
  return tensorOf(dtype, shape, (i) => {
    const channel = (isPlanar ? Math.floor(i / (width * height)) : i) % channels;
    const at = 4 * ((isPlanar ? i : Math.floor(i / channels)) % (width * height));
    const stored = channels === 1 ? Math.round(greyAt(rgba, at)) : rgba[at + (isBgr ? 2 - channel : channel)];
    const exact = (stored * white) / storedWhite;
    const level = isWhole ? Math.round(exact) : exact;
    const value = (level - mean[channel % mean.length]) / deviation[channel % deviation.length] || 0;
    if (isWhole && !Number.isInteger(value))
      throw new Error(`“${normalisation}” gives fractions, which ${dtype} cannot hold.`);
    return value;
  });
}
