// The window that makes an element of a pool.
import { type Axis, axisNamed, coordinateOn, isSpatial, layoutAxes, offsetAlong } from "./axes.js";
import { numbersOf, sizeOf } from "./numbers.js";
import { type Call, combineTaps, perAxis, type Rule, range, type Slide, slidesOf, type Tap } from "./terms.js";

/** The places on an axis that a window covers, and how many it counts for a mean. */
type Reach = (position: number) => { places: number[]; count: number };

function adaptiveReach(input: number, output: number): Reach {
  return (position) => {
    const first = Math.floor((position * input) / output);
    const count = Math.ceil(((position + 1) * input) / output) - first;
    return { places: range(count).map((i) => first + i), count };
  };
}

function slidingReach(input: number, size: number, slide: Slide, countsPadding: boolean): Reach {
  return (position) => {
    const padded = range(size)
      .map((tap) => position * slide.stride - slide.before + tap * slide.dilation)
      .filter((place) => place < input + slide.after);
    const places = padded.filter((place) => place >= 0 && place < input);
    return { places, count: (countsPadding ? padded : places).length };
  };
}

/** ONNX's `auto_pad` gives a window for each stride, with the odd padding after (upper) or before. */
function autoPadded(slide: Slide, mode: unknown, input: number, size: number): Slide {
  if (mode !== "SAME_UPPER" && mode !== "SAME_LOWER") return slide;
  const reach = (Math.ceil(input / slide.stride) - 1) * slide.stride + (size - 1) * slide.dilation + 1;
  const total = Math.max(reach - input, 0);
  const before = mode === "SAME_UPPER" ? Math.floor(total / 2) : Math.ceil(total / 2);
  return { ...slide, before, after: total - before };
}

export function poolRule({ op, attributes, operands, result }: Call): Rule | undefined {
  const layout = String(attributes.layout ?? `NC${"DHW".slice(Math.max(0, 5 - result.shape.length))}`);
  // Axes beyond the layout's are passed through, as blocks of channels are.
  const trailing = result.shape.slice(layout.replace(/\d/g, "").length);
  const whole = layout + trailing.map((extent) => `${extent}c`).join("");
  const [data, output] = [layoutAxes(whole, operands[0].shape), layoutAxes(whole, result.shape)];
  if (!data || !output) return undefined;
  const spatial = data.filter(isSpatial);
  const sizes = perAxis(attributes, "pool_size", spatial.length, 1);
  const reaches = slidesOf(attributes, spatial.length).map((slide, i) => {
    const { name, extent } = spatial[i];
    if (!attributes.pool_size) return adaptiveReach(extent, axisNamed(output, name).extent);
    const padded = autoPadded(slide, attributes.auto_pad, extent, sizes[i]);
    return slidingReach(extent, sizes[i], padded, attributes.count_include_pad === true);
  });
  const inputs = numbersOf(operands[0]);
  return {
    axes: [data],
    recipeOf(offset) {
      const at = (axis: Axis) => coordinateOn(axisNamed(output, axis.name), offset);
      const windows = spatial.map((axis, i) => reaches[i](at(axis)));
      const taps = combineTaps(
        data.map((axis) =>
          (windows[spatial.indexOf(axis)]?.places ?? [at(axis)]).map((place): Tap => [offsetAlong(axis, place), 0]),
        ),
      );
      const terms = taps.map(([input]) => ({ input, inputValue: inputs[input] }));
      if (op.includes("max_pool")) return { kind: "maximum", terms };
      return { kind: "mean", terms, divisor: Math.max(1, sizeOf(windows.map(({ count }) => count))) };
    },
  };
}
