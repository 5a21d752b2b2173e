// Reads a file of any kind as values for a model's parameters.

import { checkOptions } from "../checks.js";
import { RelayScopeError } from "../errors.js";
import { openContents, pickEntry, usingContents } from "../files/contents.js";
import type { Contents, Entry } from "../files/entries.js";
import type { Model } from "../model.js";
import type { BinarySource, BindOptions, Tensor } from "../types.js";
import { listSome } from "../words.js";
import type { Parameter } from "./native.js";
import { parametersNamed } from "./placing.js";

export interface ReadInputsOptions extends Pick<BindOptions, "rename"> {
  /** The file's name, whose ending tells raw data. */
  name?: string;
  /** Takes only the tensor for this parameter: the file's only one, or the one of that name. */
  parameter?: string;
  /** Names the parameter for a file of one tensor that does not. By default it is the only one without a value. */
  choose?: () => string;
}

export interface FileInputs<Value = Tensor> {
  /** As the file has them or, from text and raw data, in their parameters' types. */
  tensors: Record<string, Value>;
  /** The part of `rename` that is for these keys. */
  rename: Record<string, string>;
  /** Whether the format holds just one tensor, and not any number by name. */
  isSingle: boolean;
  /** What was assumed or passed over. */
  warnings: string[];
}

/** An entry without numbers is harmless, unless a parameter was to have its value from it. */
export function noteSkipped(model: Model, skipped: string[]): string[] {
  const wanted = parametersNamed(model.owned, skipped).findIndex(Boolean);
  if (wanted >= 0) {
    const reason = `"${skipped[wanted]}" holds strings, dates or Python objects; save it as an array of numbers`;
    throw new RelayScopeError("file", reason);
  }
  return skipped.length > 0 ? [`these hold no numbers, and are left out: ${listSome(skipped)}`] : [];
}

function onlyInput({ inputs }: Model): string {
  if (inputs.length === 1) return inputs[0].name;
  const names = listSome(inputs.map(({ name }) => name)) || "none";
  throw new RelayScopeError("binding", `say which parameter the file is for; without a value are: ${names}`);
}

/** The result's `tensors` and `rename` are for `bind` or `run`. */
export async function readInputs(
  model: Model,
  source: BinarySource,
  options: ReadInputsOptions = {},
): Promise<FileInputs> {
  checkOptions(options, ["name", "parameter", "rename", "choose"], "readInputs");
  return usingContents(await openContents(source, options.name), (contents) =>
    readEachInput(model, contents, options, ({ read }, port) => read(port)),
  );
}

/** As `readInputs`. An entry for which `readEntry` gives nothing is left out. */
export function readEachInput<Value>(
  model: Model,
  { entries, isSingle, skipped, warnings }: Contents,
  options: ReadInputsOptions,
  readEntry: (entry: Entry, port: Parameter | undefined) => Value | undefined,
): FileInputs<Value> {
  const { parameter, choose = () => onlyInput(model) } = options;
  const pairs = new Map(Object.entries(options.rename ?? {}));
  const portsOf = (keys: string[]) =>
    parametersNamed(
      model.owned,
      keys.map((key) => pairs.get(key) ?? key),
    );

  let taken: Entry[] = entries;
  if (parameter !== undefined) {
    noteSkipped(model, skipped.includes(parameter) ? [parameter] : []);
    const renamed = entries.find(({ key }) => pairs.get(key) === parameter);
    taken = [renamed ?? { ...pickEntry(entries, parameter), key: parameter }];
  } else if (!isSingle) warnings.push(...noteSkipped(model, skipped));
  else if (!entries[0].key || !portsOf([entries[0].key])[0]) taken = [{ ...entries[0], key: choose() }];

  const keys = taken.map(({ key }) => key);
  const ports = portsOf(keys);
  const tensors = Object.fromEntries(
    taken.flatMap((entry, index) => {
      const tensor = readEntry(entry, ports[index] ?? undefined);
      return tensor ? [[entry.key, tensor]] : [];
    }),
  );
  const own = new Set(Object.keys(tensors));
  return { tensors, rename: Object.fromEntries([...pairs].filter(([key]) => own.has(key))), isSingle, warnings };
}
