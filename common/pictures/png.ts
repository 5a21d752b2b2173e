// A PNG's pixels as they are stored, with 16 bits where it has them.
import { decode, readHeader } from "@jimp/pngjs";
import type { StoredPicture } from "./orientation.js";
import { checkSize } from "./picture.js";

export function decodeStored(bytes: Uint8Array): StoredPicture {
  const header = readHeader(bytes);
  checkSize(header);
  const { width, height, data, exif } = header.depth === 16 ? decode(bytes, { outputDepth: 16 }) : decode(bytes);
  return { width, height, data, exif };
}
