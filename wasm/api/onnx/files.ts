// Delivers an ONNX file that the core has put together, one weight at a time.

import { joinBytes } from "../bytes.js";
import { checkOptions, checkString, describe, refuse } from "../checks.js";
import type { Engine } from "../engine.js";
import { RelayScopeError } from "../errors.js";
import type { Tensor } from "../types.js";
import type { NativeOnnxFile, NativePieces } from "./native.js";
import type { OnnxFiles, OnnxOptions } from "./types.js";

/** Protocol buffers cannot be longer. */
const LARGEST_MODEL = 2 ** 31 - 1;

const sizeOf = (engine: Engine, pieces: NativePieces) =>
  engine.take(pieces.sizes()).reduce((sum, size) => sum + size, 0);

function* chunksOf(engine: Engine, pieces: NativePieces): Generator<Uint8Array<ArrayBuffer>> {
  for (const index of engine.take(pieces.sizes()).keys()) {
    for (const { data } of engine.takeValue(pieces.piece(index)) as Tensor[])
      if (data.length > 0) yield new Uint8Array(data.buffer as ArrayBuffer);
  }
}

export const joinPieces = (engine: Engine, pieces: NativePieces) =>
  joinBytes(chunksOf(engine, pieces), sizeOf(engine, pieces));

function checkSize(size: number, location: string): void {
  if (size <= LARGEST_MODEL) return;
  const advice = location ? ", even with its initializers in external data" : "; give toOnnx the option externalData";
  throw new RelayScopeError("limit", `the ONNX file would take ${size} bytes, beyond ONNX's limit of 2 GiB${advice}`);
}

function checkLocation(location: unknown): string {
  const name = checkString(location, "the location of the external data");
  if (/^[/\\]|^[a-z]:|(^|[/\\])\.\.([/\\]|$)|^$|\0/i.test(name))
    refuse(`the location of the external data must be a file within the model's folder, but is ${describe(name)}`);
  return name;
}

export function bytesOfOnnx(engine: Engine, open: () => NativeOnnxFile, options: OnnxOptions): Uint8Array<ArrayBuffer> {
  checkOptions(options, ["externalData"], "toOnnx");
  const { externalData } = options;
  if (externalData && typeof externalData.write !== "function")
    refuse(`externalData must be { location, write }, a file's name and a function, but is ${describe(externalData)}`);
  const location = externalData ? checkLocation(externalData.location) : "";
  return engine.holding((hold) => {
    const file = hold(open());
    const model = hold(engine.take(file.encode(location, false)));
    checkSize(sizeOf(engine, model), location);
    if (externalData)
      for (const chunk of chunksOf(engine, hold(engine.take(file.encode(location, true))))) externalData.write(chunk);
    return joinPieces(engine, model);
  });
}

/** `open` is called again whenever a file is read, so that nothing is held in between. */
export function filesOfOnnx(engine: Engine, open: () => NativeOnnxFile, name: string, external?: boolean): OnnxFiles {
  const location = engine.holding((hold) => {
    const file = hold(open());
    const size = (place: string, data: boolean) => sizeOf(engine, hold(engine.take(file.encode(place, data))));
    const beside = `${name.split(/[/\\]/).at(-1)}.data`;
    const chosen = (external ?? size("", false) > LARGEST_MODEL) && size(beside, true) > 0 ? checkLocation(beside) : "";
    checkSize(size(chosen, false), chosen);
    return chosen;
  });
  const contents = (data: boolean) => ({
    *[Symbol.iterator]() {
      const pieces = engine.holding((hold) => engine.take(hold(open()).encode(location, data)));
      try {
        yield* chunksOf(engine, pieces);
      } finally {
        pieces.delete();
      }
    },
  });
  return { [name]: contents(false), ...(location && { [`${name}.data`]: contents(true) }) };
}
