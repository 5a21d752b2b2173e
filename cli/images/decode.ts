// Decodes PNG and JPEG to the levels that are stored: as in frameworks, colour profiles and gamma are ignored.
import { readFileSync } from "node:fs";
import { RelayScopeError } from "relayscope";
import type { Size } from "../../common/images.js";
import { imageFormat } from "./options.js";

export interface Picture extends Size {
  /** Red, green, blue and alpha, a byte each. */
  data: Uint8Array | Uint8ClampedArray;
}

const mostPixels = 2 ** 27;

async function decodePng(bytes: Buffer): Promise<Picture> {
  const [width, height] = [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];
  if (width * height > mostPixels) throw new Error(`${width} × ${height} is more than ${mostPixels} pixels`);
  const end = bytes.lastIndexOf("IEND");
  if (end < 0) throw new Error("it is cut short");
  const { default: pngjs } = await import("pngjs");
  // Some programs leave data after the last chunk, which this decoder would refuse.
  return pngjs.PNG.sync.read(bytes.subarray(0, end + 8));
}

async function decodeJpeg(bytes: Buffer): Promise<Picture> {
  const { default: create } = await import("@jsquash/jpeg/codec/dec/mozjpeg_dec.js");
  const complaints: string[] = [];
  const wasmBinary = readFileSync(new URL("mozjpeg_dec.wasm", import.meta.url));
  // The codec's declarations say that it is CommonJS, and it is not.
  const start = create as unknown as typeof create.default;
  const codec = await start({
    wasmBinary: wasmBinary as never,
    printErr: (line: string) => void complaints.push(line),
  });
  let picture: Picture | null = null;
  try {
    picture = codec.decode(bytes as Uint8Array<ArrayBuffer>, false);
  } catch {
    // It has said why, and then tried to exit.
  }
  // After these it goes on, and makes up the pixels that it lacks.
  const damage = complaints.find((line) => /premature end|corrupt/i.test(line) && !/extraneous bytes/.test(line));
  if (picture && !damage) return picture;
  const reason = damage ?? complaints.at(-1) ?? "it is damaged, or too large";
  throw new Error(/color conversion/.test(reason) ? "it is CMYK; save it as RGB" : reason);
}

export async function decodeImage(bytes: Buffer): Promise<Picture> {
  const format = imageFormat(bytes);
  try {
    if (format === "PNG") return await decodePng(bytes);
    if (format === "JPEG") return await decodeJpeg(bytes);
    throw new Error("save it as PNG or JPEG");
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code?.match(/OUT_OF_/)
      ? "it is cut short"
      : (cause as Error).message;
    throw new RelayScopeError("file", `cannot read the ${format} image: ${reason}`, { cause });
  }
}
