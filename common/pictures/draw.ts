// Draws an image on a black target, over a ground where it is transparent. The filter is Pillow's and torchvision's bilinear.
import { type Ground, groundLevels } from "./ground.js";
import { type Picture, type Samples, type Size, whiteOf } from "./picture.js";

/** The weights of consecutive source pixels. */
interface Taps {
  first: number;
  weights: number[];
}

/** Along one axis, on which `extent` source pixels are drawn from `start` over `length` target pixels. */
function tapsOf(count: number, extent: number, start: number, length: number): Taps[] {
  const step = extent / length;
  // Shrinking widens the filter, so that every source pixel counts.
  const radius = Math.max(1, step);
  return Array.from({ length: count }, (_, position) => {
    const centre = (position + 0.5 - start) * step;
    if (centre < 0 || centre >= extent) return { first: 0, weights: [] };
    const first = Math.max(0, Math.floor(centre - radius));
    const end = Math.min(extent, Math.ceil(centre + radius));
    const weights = Array.from({ length: end - first }, (_, i) =>
      Math.max(0, 1 - Math.abs(first + i + 0.5 - centre) / radius),
    );
    const total = weights.reduce((sum, weight) => sum + weight);
    return { first, weights: weights.map((weight) => weight / total) };
  });
}

/** Whole levels of the picture's own depth, with alpha unused. `place` is as `placement` gives it. */
export function draw({ width, height, data }: Picture, target: Size, place: number[], ground?: Ground): Samples {
  const across = tapsOf(target.width, width, place[0], place[2]);
  const down = tapsOf(target.height, height, place[1], place[3]);
  const white = whiteOf(data);
  const groundLevel = groundLevels[ground ?? "black"];
  const isDeep = data instanceof Uint16Array;
  const result = new (isDeep ? Uint16Array : Uint8ClampedArray)(4 * target.width * target.height);
  const row = new Float64Array(4 * width);
  down.forEach(({ first: top, weights: rowWeights }, y) => {
    row.fill(0);
    rowWeights.forEach((weight, i) => {
      for (let at = 0, from = 4 * width * (top + i); at < row.length; at += 4, from += 4) {
        const share = (weight * data[from + 3]) / white;
        const behind = groundLevel * weight * (white - data[from + 3]);
        for (let channel = 0; channel < 3; channel++) row[at + channel] += share * data[from + channel] + behind;
      }
    });
    across.forEach(({ first, weights }, x) => {
      for (let channel = 0; channel < 3; channel++) {
        const level = weights.reduce((sum, weight, i) => sum + weight * row[4 * (first + i) + channel], 0);
        result[4 * (y * target.width + x) + channel] = isDeep ? Math.round(level) : level;
      }
    });
  });
  return result;
}
