// What an operator declares of itself. core/ir/traits.h says what each word means.

/** A quantised or ONNX variant of an operator is in the family of the plain one. */
export type OperatorFamily =
  | "convolution"
  | "product"
  | "recurrence"
  | "pooling"
  | "normalization"
  | "softmax"
  | "activation"
  | "arithmetic"
  | "logic"
  | "reduction"
  | "scan"
  | "sorting"
  | "identity"
  | "movement"
  | "indexing"
  | "creation"
  | "random"
  | "resampling"
  | "quantization"
  | "detection"
  | "sequence"
  | "other";

/** `gain` is a normalisation's gamma, `like` is read only for its type, and `setting` is a threshold, key or length. */
export type OperandRole =
  | "data"
  | "weight"
  | "bias"
  | "gain"
  | "slope"
  | "mean"
  | "variance"
  | "scale"
  | "zero-point"
  | "result-scale"
  | "result-zero-point"
  | "indices"
  | "shape"
  | "like"
  | "condition"
  | "fill"
  | "setting";

export interface OperatorInfo {
  name: string;
  family: OperatorFamily;
  operands: number;
  optionalOperands: number;
  /** One for each operand. */
  roles: OperandRole[];
  /** How the result's axes follow from the data's, such as `elementwise` or `reshaped`. */
  axes: string;
  /** How a profile counts its arithmetic, such as `free` or `per-result`. */
  cost: string;
  /** What it does with quantised integers, such as `keeps` or `requantizes`. */
  quantization: string;
  fusion: "elementwise" | "broadcast" | "injective" | "reduction" | "output-fusable" | "opaque";
  /** `default` is as Relay writes it. */
  attributes: { name: string; type: string; required: boolean; default: string | null }[];
  /** How TVM's Python function differs in its arguments or defaults, if it does. */
  python: string | null;
}
