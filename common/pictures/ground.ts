// The colour that shows where an image is transparent.
import { greyAt, type Picture, whiteOf } from "./picture.js";

/** As shares of white. */
export const groundLevels = { black: 0, white: 1, grey: 0.5 };
export type Ground = keyof typeof groundLevels;
export const grounds = Object.keys(groundLevels) as Ground[];

/** A grey within this share of white from the ground's is lost on it. */
const leastContrast = 1 / 8;
const mostLost = 1 / 20;

/** The greys, as shares of white, of the pixels that are visible beside one that is not. */
function* outlineOf({ width, data }: Picture): Generator<number> {
  const white = whiteOf(data);
  const isClear = (pixel: number) => data[4 * pixel + 3] < white / 2;
  for (let pixel = 0; pixel < data.length / 4; pixel++) {
    if (isClear(pixel)) continue;
    const x = pixel % width;
    const isAtSide = (x > 0 && isClear(pixel - 1)) || (x < width - 1 && isClear(pixel + 1));
    if (isAtSide || isClear(pixel - width) || isClear(pixel + width)) yield greyAt(data, 4 * pixel) / white;
  }
}

/** Black, or white for a dark image, unless part of its outline would be lost there. An opaque image needs none. */
export function usualGround(picture: Picture): Ground | undefined {
  const { data } = picture;
  const white = whiteOf(data);
  let [light, cover, isOpaque] = [0, 0, true];
  for (let at = 0; at < data.length; at += 4) {
    light += data[at + 3] * greyAt(data, at);
    cover += data[at + 3];
    isOpaque &&= data[at + 3] === white;
  }
  if (isOpaque) return undefined;
  const preferred: Ground[] = light < (cover * white) / 3 ? ["white", "black", "grey"] : grounds;
  const lost = preferred.map(() => 0);
  let length = 0;
  for (const grey of outlineOf(picture)) {
    length++;
    const alike = preferred.findIndex((ground) => Math.abs(grey - groundLevels[ground]) < leastContrast);
    if (alike >= 0) lost[alike]++;
  }
  const tolerated = Math.max(mostLost * length, Math.min(...lost));
  return preferred.find((_, index) => lost[index] <= tolerated);
}
