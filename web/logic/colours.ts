// Colour maps that colour-blind readers can follow: lightness alone carries the magnitude.

export type Colour = readonly [red: number, green: number, blue: number];

/** Brighter and more saturated than anything on either map. */
export const NAN_COLOUR: Colour = [255, 0, 200];
export const INFINITY_COLOUR: Colour = [0, 255, 255];

/** Viridis, at even steps. */
const SEQUENTIAL: readonly Colour[] = [
  [68, 1, 84],
  [71, 44, 122],
  [59, 82, 139],
  [44, 114, 142],
  [33, 145, 140],
  [40, 174, 128],
  [94, 201, 98],
  [173, 220, 48],
  [253, 231, 37],
];

/** Blue through a pale neutral to rust. */
const DIVERGING: readonly Colour[] = [
  [18, 58, 122],
  [44, 108, 176],
  [106, 164, 208],
  [186, 214, 232],
  [245, 244, 241],
  [250, 208, 168],
  [236, 150, 84],
  [196, 88, 28],
  [124, 42, 10],
];

function interpolate(stops: readonly Colour[], fraction: number): Colour {
  if (Number.isNaN(fraction)) return NAN_COLOUR;
  const position = Math.min(Math.max(fraction, 0), 1) * (stops.length - 1);
  const below = Math.min(Math.floor(position), stops.length - 2);
  const [from, to] = [stops[below] as Colour, stops[below + 1] as Colour];
  const mix = (i: 0 | 1 | 2) => Math.round(from[i] + (to[i] - from[i]) * (position - below));
  return [mix(0), mix(1), mix(2)];
}

/** Dark at 0 to light at 1. Values beyond the ends take the ends' colours. */
export function sequential(t: number): Colour {
  return interpolate(SEQUENTIAL, t);
}

/** Blue at -1, pale at 0, rust at 1. Values beyond the ends take the ends' colours. */
export function diverging(t: number): Colour {
  return interpolate(DIVERGING, (t + 1) / 2);
}

export function cssColour([red, green, blue]: Colour): string {
  return `rgb(${red} ${green} ${blue})`;
}

/** Black or white, whichever reads better on `background`. */
export function inkOn([red, green, blue]: Colour): Colour {
  const linear = (channel: number) => (channel / 255) ** 2.2;
  const luminance = 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
  return luminance > 0.18 ? [0, 0, 0] : [255, 255, 255];
}
