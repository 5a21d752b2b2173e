// The arguments that say how an image becomes a tensor. The decoders are loaded only when there is one.
import { normalisationNames, resizingNames } from "../../common/images.js";
import { imageFormat } from "../../common/pictures/formats.js";
import { grounds } from "../../common/pictures/ground.js";
import type { Option } from "../command.js";

export const imageOptions = {
  normalise: {
    value: "PRESET",
    alias: "normalize",
    choices: Object.keys(normalisationNames),
    help: "An image's levels",
  },
  resize: { value: "HOW", choices: Object.keys(resizingNames), help: "How an image gets the input's size" },
  "image-layout": { value: "AXES", choices: ["NCHW", "NHWC", "CHW", "HWC", "HW"], help: "If the shape leaves a doubt" },
  background: { value: "COLOUR", choices: grounds, help: "What shows where an image is transparent" },
} satisfies Record<string, Option>;

export const isImage = (bytes: Uint8Array): boolean => imageFormat(bytes) !== undefined;
