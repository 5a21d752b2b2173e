// A model's parameters, under the spellings that people and other models have for them.

import type { Model } from "./model.js";

export const parameterNames = ({ inputs, params }: Model): string[] => [
  ...inputs.map(({ name }) => name),
  ...Object.keys(params),
];

/** Which of `names` a parameter is, given with or without "%" and the printer's "v". */
export function findSpelling(name: string, names: readonly string[]): string | undefined {
  const bare = name.replace(/^%/, "");
  return [name, bare, ...(/^[a-z]/i.test(bare) ? [] : [`v${bare}`])].find((spelling) => names.includes(spelling));
}
