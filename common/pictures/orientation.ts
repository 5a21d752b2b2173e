// Turns a photograph upright by its EXIF tag, as viewers do.
import type { Picture } from "./picture.js";

export interface StoredPicture extends Picture {
  /** The TIFF structure in a JPEG's Exif segment or a PNG's eXIf chunk. */
  exif: Uint8Array | undefined;
}

const orientationTag = 0x112;

/** From 1, upright, to 8. Like viewers, it takes damaged metadata for none. */
function orientationOf(exif: Uint8Array): number {
  try {
    const [view, isLittle] = [new DataView(exif.buffer, exif.byteOffset, exif.length), exif[0] === 0x49];
    const directory = view.getUint32(4, isLittle);
    for (let entry = 0; entry < view.getUint16(directory, isLittle); entry++) {
      const at = directory + 2 + 12 * entry;
      if (view.getUint16(at, isLittle) !== orientationTag) continue;
      const orientation = view.getUint16(at + 8, isLittle);
      return orientation >= 1 && orientation <= 8 ? orientation : 1;
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return 1;
}

export function upright(picture: Picture, exif: StoredPicture["exif"]): Picture {
  const orientation = exif ? orientationOf(exif) : 1;
  if (orientation === 1) return picture;
  const isTransposed = orientation > 4;
  const [mirrorsColumns, mirrorsRows] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const [width, height] = isTransposed ? [picture.height, picture.width] : [picture.width, picture.height];
  const data = new (picture.data instanceof Uint16Array ? Uint16Array : Uint8Array)(4 * width * height);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const column = isTransposed ? y : x;
      const row = isTransposed ? x : y;
      const from =
        (mirrorsRows ? picture.height - 1 - row : row) * picture.width +
        (mirrorsColumns ? picture.width - 1 - column : column);
      for (let channel = 0; channel < 4; channel++) data[to++] = picture.data[4 * from + channel];
    }
  }
  return { width, height, data };
}
