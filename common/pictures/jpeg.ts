// A JPEG's pixels as they are stored, in RGB: libjpeg-turbo's levels, and so Pillow's, for CMYK and YCCK too.
import { decodeJpeg } from "@jimp/jpeg-js";
import type { StoredPicture } from "./orientation.js";
import { checkSize } from "./picture.js";

const [startOfScan, endOfImage] = [0xda, 0xd9];
const isFrame = (marker: number) => marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);

/** The place of the next marker that is `wanted`. */
function findMarker(bytes: Uint8Array, from: number, wanted: (marker: number) => boolean): number {
  let at = bytes.indexOf(0xff, from);
  while (at >= 0 && !wanted(bytes[at + 1])) at = bytes.indexOf(0xff, at + 1);
  if (at < 0) throw new Error("it is cut short");
  return at;
}

const wordAt = (bytes: Uint8Array, at: number) => 256 * (bytes[at] ?? 0) + (bytes[at + 1] ?? 0);

function checkFrame(bytes: Uint8Array, at: number): void {
  // The decoder would round them to 8.
  if (bytes[at + 4] > 8) throw new Error(`it has ${bytes[at + 4]} bits a sample; save it as a 16-bit PNG`);
  checkSize({ width: wordAt(bytes, at + 7), height: wordAt(bytes, at + 5) });
}

/**
 * The decoder's strict mode refuses stray bytes between segments, which cameras do leave, and its tolerant mode makes
 * up the pixels of a damaged scan. So they become the padding that JPEG allows there, and the strict mode is used.
 */
function tidied(original: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(original);
  for (let end = 2; ; ) {
    const at = findMarker(bytes, end, (marker) => marker >= 0xc0 && marker < 0xff && (marker < 0xd0 || marker > 0xd9));
    bytes.fill(0xff, end, at);
    if (isFrame(bytes[at + 1])) checkFrame(bytes, at);
    if (bytes[at + 1] === startOfScan) {
      // Cut between its scans, a progressive JPEG would pass for a blurred one.
      findMarker(bytes, at, (marker) => marker === endOfImage);
      return bytes;
    }
    end = at + 2 + wordAt(bytes, at + 2);
  }
}

export function decodeStored(bytes: Uint8Array): StoredPicture {
  // Its own are lower than `checkSize` allows.
  const limits = { maxResolutionInMP: 135, maxMemoryUsageInMB: 2560 };
  const { width, height, data, exifBuffer } = decodeJpeg(tidied(bytes), { tolerantDecoding: false, ...limits });
  // It begins with the last byte of the segment's label.
  return { width, height, data, exif: exifBuffer?.subarray(1) };
}
