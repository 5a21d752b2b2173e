// The row and column that make an element of a matrix product.
import { type Axis, coordinateOn, joinAxes, layoutAxes, offsetAlong, plainAxes, UNIT_AXIS } from "./axes.js";
import { numbersOf } from "./numbers.js";
import { type Call, type Rule, range, zeroPoints } from "./terms.js";

/** The right operand's batch, columns and summed axis. */
function rightAxes({ attributes, operands }: Call): Axis[] | undefined {
  const { shape } = operands[1];
  const packing = attributes.weight_layout;
  if (typeof packing === "string") {
    const packed = layoutAxes(packing === "NC" && shape.length === 3 ? "NCn" : packing, shape);
    return packed && [UNIT_AXIS, ...packed];
  }
  const [batch, first, second] = [UNIT_AXIS, ...plainAxes(shape)].slice(-3);
  return attributes.transpose_b === false ? [batch, second, first] : [batch, first, second];
}

export function productRule(call: Call): Rule | undefined {
  const { attributes, operands, result } = call;
  const left = plainAxes(operands[0].shape);
  const right = rightAxes(call);
  const depth = left.at(attributes.transpose_a === true ? -2 : -1);
  if (!right || !depth || right[2]?.extent !== depth.extent) return undefined;
  const [batches, columns, rightDepth] = right;
  const rows = joinAxes(
    "",
    left.filter((axis) => axis !== depth),
  );
  const output = plainAxes(result.shape);
  const [inputs, weights] = [numbersOf(operands[0]), numbersOf(operands[1])];
  const [[inputZero], weightZeros] = [zeroPoints(call, 0), zeroPoints(call, 1)];
  return {
    axes: [left, attributes.weight_layout ? right.slice(1) : plainAxes(operands[1].shape)],
    recipeOf(offset) {
      const column = offset % columns.extent;
      // An operand with one batch serves for all, as `offsetAlong` wraps around.
      const row = offsetAlong(rows, Math.floor(offset / columns.extent));
      const first = offsetAlong(batches, coordinateOn(output[0], offset)) + offsetAlong(columns, column);
      const terms = range(depth.extent).map((k) => {
        const [input, weight] = [row + offsetAlong(depth, k), first + offsetAlong(rightDepth, k)];
        const weightValue = weights[weight] - weightZeros[column % weightZeros.length];
        return { input, inputValue: inputs[input] - inputZero, weight, weightValue };
      });
      return { kind: "sum", terms };
    },
  };
}
