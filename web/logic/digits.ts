// Turns pen strokes into an image like MNIST's: 28 × 28, ink from 0 to 1, fitted to 20 × 20 and centred by its mass.
import type { Tensor } from "relayscope";

export type Point = [x: number, y: number];
/** On a pad that is 100 wide and high. */
export type Stroke = Point[];

export const digitSide = 28;
const fittedSide = 20;
const penRadius = 1.25;
/** A smaller mark is the start of a digit, and is not blown up to fill the box. */
const smallestExtent = 20;

function distanceToSegment([x, y]: Point, [x0, y0]: Point, [x1, y1]: Point): number {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.min(1, Math.max(0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1)));
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
}

function render(strokes: Stroke[], place: (point: Point) => Point): Float32Array {
  const segments = strokes.flatMap((stroke) =>
    stroke.map((point, i) => [place(stroke[Math.max(0, i - 1)]), place(point)]),
  );
  return Float32Array.from({ length: digitSide ** 2 }, (_, i) => {
    const pixel: Point = [i % digitSide, Math.floor(i / digitSide)];
    const distance = segments.reduce(
      (least, [from, to]) => Math.min(least, distanceToSegment(pixel, from, to)),
      Infinity,
    );
    // Sixteen levels are as good to the network, and keep a link short.
    return Math.round(16 * Math.min(1, Math.max(0, penRadius + 0.5 - distance))) / 16;
  });
}

function centreOfMass(pixels: Float32Array): Point {
  let [mass, x, y] = [0, 0, 0];
  pixels.forEach((ink, i) => {
    mass += ink;
    x += ink * (i % digitSide);
    y += ink * Math.floor(i / digitSide);
  });
  return [x / mass, y / mass];
}

function digitPixels(strokes: Stroke[]): Float32Array {
  const points = strokes.flat();
  if (points.length === 0) return new Float32Array(digitSide ** 2);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = (fittedSide - 2 * penRadius) / Math.max(right - left, bottom - top, smallestExtent);
  const boxedAt = (centreX: number, centreY: number) =>
    render(strokes, ([x, y]) => [
      centreX + (x - (left + right) / 2) * scale,
      centreY + (y - (top + bottom) / 2) * scale,
    ]);
  const middle = digitSide / 2;
  const [massX, massY] = centreOfMass(boxedAt(middle, middle));
  return boxedAt(2 * middle - massX, 2 * middle - massY);
}

export function digitTensor(strokes: Stroke[], shape: number[]): Tensor<"float32"> {
  return { dtype: "float32", shape, data: digitPixels(strokes) };
}

/** From 0 to 9, for the first example and for those who cannot draw. */
export const sampleDigits: Stroke[][] = [
  "52,15 38,22 29,42 28,64 36,82 50,85 64,74 72,52 70,28 61,16 52,15",
  "56,15 51,50 46,85",
  "30,30 38,18 52,15 64,22 66,36 56,54 40,72 27,83 48,81 76,82",
  "31,23 43,15 58,16 66,26 61,39 45,48 61,52 70,64 66,78 52,86 38,84 28,76",
  "38,15 31,38 26,56 50,55 74,52;64,15 62,50 60,86",
  "72,16 40,18 35,46 52,43 66,51 69,67 60,81 44,85 29,77",
  "62,14 45,27 34,49 32,70 41,84 56,84 67,71 64,56 51,53 35,66",
  "26,20 50,19 73,18 60,48 46,86",
  "64,22 51,14 37,20 35,34 50,48 64,63 63,79 49,86 35,79 36,63 50,48 64,34 64,22",
  "66,24 53,15 38,20 31,35 38,48 53,47 66,32 66,24 63,55 57,87",
].map((digit) =>
  digit.split(";").map((stroke) => stroke.split(" ").map((point) => point.split(",").map(Number) as Point)),
);
