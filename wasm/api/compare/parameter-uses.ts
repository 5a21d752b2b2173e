// Tells a model's data from its weights.

/** Going by how the program reads it. An `adjustment` is a bias, a gain, a scale or the like. */
export interface ParameterUse {
  name: string;
  use: "data" | "weight" | "adjustment";
  /** Whether the model leaves it to each run, or has only a generated value for it. */
  isOpen: boolean;
}

/** The names of the parameters that take the model's data. */
export function dataInputsOf(parameters: readonly ParameterUse[]): Set<string> {
  // Where the weights are bound, a first parameter that is not is the data, however it is read.
  const hasWeights = parameters.some(({ isOpen }) => !isOpen);
  const open = parameters.filter(({ use, isOpen }, index) => isOpen && (use === "data" || (hasWeights && index === 0)));
  // The data may have been bound like a weight.
  const inputs = open.length > 0 ? open : parameters.filter(({ use }) => use === "data").slice(0, 1);
  return new Set(inputs.map(({ name }) => name));
}
