// A model's parameters, under the spellings that people and other models have for them.

/** Any model, whether its class is that of the source or of the built declarations. */
interface HasParameters {
  inputs: readonly { name: string }[];
  params: object;
}

export const parameterNames = ({ inputs, params }: HasParameters): string[] => [
  ...inputs.map(({ name }) => name),
  ...Object.keys(params),
];

/** Which of `names` a parameter is, given with or without "%" and the printer's "v". */
export function findSpelling(name: string, names: readonly string[]): string | undefined {
  const bare = name.replace(/^%/, "");
  return [name, bare, ...(/^[a-z]/i.test(bare) ? [] : [`v${bare}`])].find((spelling) => names.includes(spelling));
}
