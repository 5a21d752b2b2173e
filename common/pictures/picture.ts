// An image's pixels, at the depth that its file has.

export interface Size {
  width: number;
  height: number;
}

/** Red, green, blue and alpha, row by row. */
export type Samples = Uint8Array | Uint8ClampedArray | Uint16Array;

export interface Picture extends Size {
  data: Samples;
}

/** The level of white, and the alpha of what is opaque. */
export const whiteOf = (samples: ArrayLike<number>): number => (samples instanceof Uint16Array ? 65535 : 255);

/** By ITU-R 601, as Pillow's "L". */
export const greyAt = (samples: ArrayLike<number>, at: number): number =>
  0.299 * samples[at] + 0.587 * samples[at + 1] + 0.114 * samples[at + 2];

const mostPixels = 2 ** 27;

export function checkSize({ width, height }: Size): void {
  if (width * height > mostPixels) throw new Error(`${width} × ${height} is more than ${mostPixels} pixels`);
}

export const describePicture = ({ width, height, data }: Picture): string =>
  `${width} × ${height}${data instanceof Uint16Array ? ", 16 bits" : ""}`;
