// Works an element out again from its operands, and vouches for the terms only if they give that element.
import type { DType } from "relayscope";
import { isFloat } from "../../../common/basics.js";
import { convolutionRule } from "./convolution.js";
import { numbersOf } from "./numbers.js";
import { poolRule } from "./pool.js";
import { productRule } from "./product.js";
import type { Call, Recipe, Rule, Term } from "./terms.js";

const RULES: [RegExp, (call: Call) => Rule | undefined][] = [
  [/^(nn|qnn)\.(conv[123]d(_transpose)?|contrib_(depthwise_)?conv2d_NCHWc)$/, convolutionRule],
  [/^(nn\.(adaptive_|global_)?(max|avg)_pool[123]d|onnx\.(max_pool|max_pool_values|avg_pool))$/, poolRule],
  [/^(nn|qnn)\.(dense|matmul|batch_matmul|contrib_dense_pack)$/, productRule],
];

/** What rounding may add, as a share of the terms' sizes. */
const ROUNDING: Partial<Record<DType, number>> = { float64: 1e-12, float32: 2e-5, float16: 2e-3, bfloat16: 2e-2 };

export interface Explanation extends Recipe {
  /** In double precision. */
  total: number;
}

export const isExplained = (op: string) => RULES.some(([pattern]) => pattern.test(op));
export const ruleFor = (call: Call) => RULES.find(([pattern]) => pattern.test(call.op))?.[1](call);
export const termValue = ({ inputValue, weightValue = 1 }: Term) => inputValue * weightValue;

/** `peak` is the result's largest size: the fast convolutions' rounding spreads from an element to its neighbours. */
export function explain(rule: Rule, { result }: Call, offset: number, peak = 0): Explanation | undefined {
  const recipe = rule.recipeOf(offset);
  const { kind, terms, divisor = 1 } = recipe;
  const element = numbersOf(result)[offset];
  let [total, size] = [kind === "maximum" ? Number.NEGATIVE_INFINITY : 0, 0];
  for (const term of terms) {
    const value = termValue(term);
    total = kind === "maximum" ? Math.max(total, value) : total + value;
    size += Math.abs(value);
  }
  total /= divisor;
  if (!isFloat(result.dtype)) {
    total = Math.trunc(total);
    return total === element && Number.isSafeInteger(size) ? { ...recipe, total } : undefined;
  }
  const slack = kind === "maximum" ? 0 : (ROUNDING[result.dtype] ?? 0) * (size / divisor + peak / 10);
  const agrees = Number.isFinite(total) ? Math.abs(total - element) <= slack : Object.is(total, element);
  return agrees ? { ...recipe, total } : undefined;
}
