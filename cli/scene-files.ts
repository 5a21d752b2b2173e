// Reads the files that a command line names as those of a scene.
import { basename } from "node:path";
import {
  findExternalData,
  isReferenceFile,
  listExternalData,
  listReferenceFiles,
  type Scene,
  type SceneFile,
  type SceneReference,
  sha256Of,
  type Tensor,
} from "relayscope";
import type { Arguments } from "./arguments.js";
import { CommandError } from "./command.js";
import { blaming, decodeText } from "./diagnostics.js";
import { nameOf, readBytes } from "./files.js";
import { isImage } from "./images/options.js";
import { isArrayFile, pickTensor, readGivenInputs } from "./inputs.js";
import { findReference } from "./reference.js";

/** Longer text, which is mostly constants, is treated as a file. */
const mostText = 2 ** 20;

/** Reads files, and remembers which. */
export class SceneFiles {
  readonly paths: string[] = [];

  async read(path: string, name = basename(path), bytes?: Uint8Array): Promise<SceneFile> {
    this.paths.push(path);
    const contents = bytes ?? (await readBytes(path));
    return { name, size: contents.length, sha256: await sha256Of(contents), bytes: contents };
  }

  /** With ONNX's external data. */
  async model(path: string, bytes: Uint8Array): Promise<Pick<Scene, "model" | "files">> {
    const text = textOf(bytes);
    this.paths.push(path);
    if (text !== undefined) return { model: text, files: [] };
    const files: SceneFile[] = [];
    await blaming(nameOf(path), async () => {
      for (const location of path === "-" ? [] : await listExternalData(bytes)) {
        const found = await findExternalData(path, location);
        if (found !== undefined) files.push(await this.read(found, location));
      }
    });
    return { model: await this.read(path, path === "-" ? "model" : basename(path), bytes), files };
  }

  /** What `--params` and `--input` give. The images wait for the model's types. */
  async values(args: Arguments) {
    const files = await this.#readAll(args.all("params"));
    const inputs = new Map<string, Tensor>();
    const given = await readGivenInputs(args);
    this.paths.push(...given.map(({ file }) => file));
    for (const input of given.filter(({ bytes }) => !isImage(bytes))) {
      const { name, file: path, bytes } = input;
      if (isArrayFile(input)) {
        files.push({
          ...(await this.read(path, basename(path).replace(/(\.npy)?$/i, ".npy"), bytes)),
          parameter: name,
        });
      } else if (name === undefined) files.push(await this.read(path, basename(path), bytes));
      else inputs.set(name, await blaming(path, () => pickTensor(path, bytes, name)));
    }
    return { files, inputs: Object.fromEntries(inputs), images: given.filter(({ bytes }) => isImage(bytes)) };
  }

  /** What `--reference` and `--other-params` give. */
  async reference(args: Arguments): Promise<Pick<SceneReference, "model" | "files">> {
    const paths = args.all("reference");
    const found = await findReference(paths, args);
    if (found.kind === "model") {
      const { model, files } = await this.model(paths[0], found.bytes);
      return { model, files: [...files, ...(await this.#readAll(args.all("other-params")))] };
    }
    if (found.kind === "tensors") return { files: [await this.read(paths[0], basename(paths[0]), found.bytes)] };
    const files: SceneFile[] = [];
    for (const [name, path] of Object.entries(await listReferenceFiles(paths))) {
      // What else lies in the folder is not the reader's to see.
      if (isReferenceFile(name)) files.push(await this.read(path, name));
    }
    if (files.length === 0)
      throw new CommandError(`there are no tensors to compare with in ${paths.join(", ")}`, "file");
    return { files };
  }

  async #readAll(paths: string[]): Promise<SceneFile[]> {
    const files: SceneFile[] = [];
    for (const path of paths) files.push(await this.read(path));
    return files;
  }
}

/** ONNX begins with a control character, the tag of its first field. */
function textOf(bytes: Uint8Array): string | undefined {
  const text = bytes.length > mostText ? undefined : decodeText(bytes);
  return text === undefined || /(?![\t-\r])\p{Cc}/u.test(text.slice(0, 256)) ? undefined : text.replace(/\r\n?/g, "\n");
}
