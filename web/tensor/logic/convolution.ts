// The products that make an element of a convolution.
import { type Axis, axisNamed, coordinateOn, isSpatial, joinAxes, layoutAxes, offsetAlong } from "./axes.js";
import { numbersOf } from "./numbers.js";
import { type Call, combineTaps, type Rule, range, type Slide, slidesOf, type Tap, zeroPoints } from "./terms.js";

function tapsAlong(input: Axis, kernel: Axis, slide: Slide, position: number, transposed: boolean): Tap[] {
  const { stride, dilation, before } = slide;
  return range(kernel.extent).flatMap((tap): Tap[] => {
    const at = transposed ? (position + before - tap * dilation) / stride : position * stride - before + tap * dilation;
    const inside = Number.isInteger(at) && at >= 0 && at < input.extent;
    return inside ? [[offsetAlong(input, at), offsetAlong(kernel, tap)]] : [];
  });
}

export function convolutionRule(call: Call): Rule | undefined {
  const { op, attributes, operands, result } = call;
  const data = layoutAxes(String(attributes.data_layout), operands[0].shape);
  const kernel = layoutAxes(String(attributes.kernel_layout), operands[1].shape);
  const output = layoutAxes(String(attributes.out_layout || attributes.data_layout), result.shape);
  if (!data || !kernel || !output) return undefined;
  const transposed = op.endsWith("_transpose");
  const groups = Number(attributes.groups);
  const [inChannels, outChannels] = [axisNamed(data, "C"), axisNamed(output, "C")];
  const [inputsPerGroup, outputsPerGroup] = [inChannels.extent / groups, outChannels.extent / groups];
  // As one axis, which also serves depthwise weights that are stored as (channels, multiplier).
  const filters = joinAxes(
    "",
    [...(transposed ? "GIO" : "GOI")].map((name) => axisNamed(kernel, name)),
  );
  if (filters.extent !== inputsPerGroup * outChannels.extent) return undefined;
  const spatial = data.filter(isSpatial);
  const slides = slidesOf(attributes, spatial.length);
  const [inputs, weights] = [numbersOf(operands[0]), numbersOf(operands[1])];
  const [inputZeros, weightZeros] = [zeroPoints(call, 0), zeroPoints(call, 1)];

  function recipeOf(offset: number) {
    const at = (name: string) => coordinateOn(axisNamed(output as Axis[], name), offset);
    const taps = combineTaps(
      spatial.map((axis, i) =>
        tapsAlong(axis, axisNamed(kernel as Axis[], axis.name), slides[i], at(axis.name), transposed),
      ),
    );
    const image = offsetAlong(axisNamed(data as Axis[], "N"), at("N"));
    const out = at("C");
    const zeroPlace = transposed ? out % weightZeros.length : (out * weightZeros.length) / outChannels.extent;
    const terms = range(inputsPerGroup).flatMap((i) => {
      const channel = Math.floor(out / outputsPerGroup) * inputsPerGroup + i;
      const filter = transposed ? channel * outputsPerGroup + (out % outputsPerGroup) : out * inputsPerGroup + i;
      const [firstInput, firstWeight] = [image + offsetAlong(inChannels, channel), offsetAlong(filters, filter)];
      return taps.map(([input, weight]) => ({
        input: firstInput + input,
        inputValue: inputs[firstInput + input] - inputZeros[channel % inputZeros.length],
        weight: firstWeight + weight,
        weightValue: weights[firstWeight + weight] - weightZeros[Math.floor(zeroPlace)],
      }));
    });
    return { kind: "sum" as const, terms };
  }
  return { axes: [data, kernel], recipeOf };
}
