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

/** What a parameter may be called that is given with or without "%" and the "v" that TVM's printer puts before a name. */
export function spellingsOf(name: string): string[] {
  const bare = name.replace(/^%/, "");
  return [name, bare, ...(/^[a-z]/i.test(bare) ? [] : [`v${bare}`])];
}

export function findSpelling(name: string, names: readonly string[]): string | undefined {
  return spellingsOf(name).find((spelling) => names.includes(spelling));
}
