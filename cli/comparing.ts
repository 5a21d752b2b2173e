// The arguments that say how tensors are paired and how far they may differ.
import type { SceneReference } from "relayscope";
import { decodeText } from "../common/basics.js";
import { type Arguments, CommandError, type Option } from "./command.js";
import { readBytes } from "./files.js";
import { Renames } from "./renames.js";

/** Takes the place of the option that commands without a comparison have. */
export const renameOption = {
  rename: {
    value: "THEIRS=NODE",
    repeats: true,
    help: "Say which layer a reference's tensor is, or which parameter a value is for",
  },
} satisfies Record<string, Option>;

export const toleranceOptions = {
  rtol: { value: "X", help: "The relative tolerance; by default it suits the dtype" },
  atol: { value: "X", help: "The absolute tolerance; by default it suits the tensor's scale" },
  steps: { value: "N", help: "How far an integer may be off; by default 1 if it is quantised, else 0" },
} satisfies Record<string, Option>;

export const comparingOptions = {
  ...toleranceOptions,
  mapping: { value: "FILE", help: "Many pairs of THEIRS and NODE, as a JSON object" },
  layout: { value: "AXES", help: "The layout of the reference's tensors, such as NHWC or NCHW4c" },
  isolate: { help: "Run each layer on the reference's inputs, to tell its own error from what it inherits" },
  "other-params": { value: "FILE", repeats: true, help: "A second model's parameters; by default the first's" },
} satisfies Record<string, Option>;

async function readMapping(path: string): Promise<Record<string, string>> {
  const text = decodeText(await readBytes(path));
  const refuse = (problem: string) =>
    new CommandError(`${path} ${problem}; a mapping is such as {"conv1_out": "%0"}`, "file");
  let mapping: unknown;
  try {
    mapping = JSON.parse(text);
  } catch (error) {
    throw refuse(`is not JSON (${(error as Error).message})`);
  }
  if (typeof mapping !== "object" || !mapping || Array.isArray(mapping)) throw refuse("is not a JSON object");
  const stray = Object.entries(mapping).find(([, node]) => typeof node !== "string");
  if (stray) throw refuse(`gives "${stray[0]}" something other than a name`);
  return mapping as Record<string, string>;
}

export const tolerancesOf = (args: Arguments): Pick<SceneReference, "rtol" | "atol" | "steps"> => ({
  rtol: args.number("rtol"),
  atol: args.number("atol"),
  steps: args.wholeNumber("steps"),
});

/** For when the files of values have been read, and have taken their pairs of --rename. */
export async function comparingOf(args: Arguments): Promise<Omit<SceneReference, "model" | "files">> {
  const path = args.text("mapping");
  const pairs = Renames.of(args).rest;
  return {
    ...tolerancesOf(args),
    rename: { ...(path === undefined ? {} : await readMapping(path)), ...pairs },
    layout: args.text("layout")?.replace(/^[a-z]+/i, (axes) => axes.toUpperCase()),
    isolate: args.has("isolate"),
  };
}
