// The arguments that say how an image becomes a tensor. The decoders are loaded only when there is one.
import type { Option } from "../command.js";

/** The inspector's presets, by names that can be typed. */
export const normalisationNames: Record<string, string> = {
  "0..1": "0 to 1",
  "-1..1": "-1 to 1",
  imagenet: "ImageNet mean and deviation",
  caffe: "Caffe: BGR less the mean",
  "1..0": "1 to 0, for dark ink on white",
  "0..255": "0 to 255",
  "-128..127": "-128 to 127",
};

export const resizingNames: Record<string, string> = {
  crop: "Crop the centre",
  imagenet: "Crop as ImageNet (224 of 256)",
  stretch: "Stretch",
  fit: "Fit, with black bars",
};

export const imageOptions = {
  normalise: {
    value: "PRESET",
    alias: "normalize",
    choices: Object.keys(normalisationNames),
    help: "An image's levels",
  },
  resize: { value: "HOW", choices: Object.keys(resizingNames), help: "How an image gets the input's size" },
  "image-layout": { value: "AXES", choices: ["NCHW", "NHWC", "CHW", "HWC", "HW"], help: "If the shape leaves a doubt" },
} satisfies Record<string, Option>;

const signatures = {
  PNG: /^\x89PNG/,
  JPEG: /^\xff\xd8\xff/,
  GIF: /^GIF8[79]a/,
  WebP: /^RIFF....WEBP/s,
  HEIF: /^....ftyp(heic|heix|mif1|avif)/s,
};

/** Also of those that cannot be read, so that the error can name it. */
export function imageFormat(bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 12));
  return Object.entries(signatures).find(([, signature]) => signature.test(head))?.[0];
}

export const isImage = (bytes: Uint8Array): boolean => imageFormat(bytes) !== undefined;
