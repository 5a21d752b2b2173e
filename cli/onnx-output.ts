// An --out that is an ONNX model, whose weights may need a second file beside it.
import { basename } from "node:path";
import type { OnnxFiles } from "relayscope";
import type { Option } from "./command.js";
import { endingOf } from "./endings.js";
import { Output, writeTogether } from "./writing.js";

export const externalDataOption = {
  "external-data": { help: "With --out FILE.onnx, put the weights in FILE.onnx.data even if they are under 2 GiB" },
} satisfies Record<string, Option>;

export const namesOnnx = (path: string | undefined): path is string => path !== undefined && endingOf(path) === "onnx";

/** Make it before a long run, as any `Output`. */
export class OnnxOutput {
  readonly #model: Output;

  constructor(readonly path: string) {
    this.#model = new Output(path, "ONNX");
  }

  /** `filesFor` is given the name of the model's file. Gives the words that say what was saved. */
  async write(filesFor: (name: string) => OnnxFiles, others: [Output, Uint8Array][] = []): Promise<string> {
    // The data is named after the file itself, and not after a link to it.
    const { destination } = this.#model;
    const [model, data] = Object.values(filesFor(basename(destination)));
    const beside = data && new Output(`${destination}.data`, "external data");
    await writeTogether([...others, ...(beside ? [[beside, data] as const] : []), [this.#model, model]]);
    return `Saved ${this.path}${beside ? `, with its weights in ${basename(beside.path)}` : ""}`;
  }
}
