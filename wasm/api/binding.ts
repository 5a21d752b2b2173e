// Hands a record of tensors to a model's parameters.
import { checkOptions, checkString, entriesOf } from "./checks.js";
import type { Hold } from "./engine.js";
import { addEntries } from "./inputs.js";
import type { NativeModel, NativeRecord } from "./native.js";
import type { Owned } from "./owned.js";
import type { BindOptions, TensorRecord, TypeInfo } from "./types.js";

type Rename = [key: string, parameter: string][];

/** Bare data takes the type of the parameter that its key matches. */
export function parameterRecord(
  { engine, handle }: Owned<NativeModel>,
  entries: [string, unknown][],
  rename: Rename,
  hold: Hold,
): NativeRecord {
  const keys = entries.map(([key]) => key);
  let types: (TypeInfo | null)[] | undefined;
  return addEntries(engine, hold(new engine.native.Record()), entries, (index) => {
    types ??= engine.take(handle.parameterTypes(keys, rename));
    return types[index];
  });
}

interface Answers {
  bind: NativeModel;
  match: (string | null)[];
}

/** `bind` and `match` take the same arguments, and fail alike. */
export function offer<Call extends keyof Answers>(
  model: Owned<NativeModel>,
  call: Call,
  record: TensorRecord,
  options: BindOptions,
): Answers[Call] {
  checkOptions(options, ["rename"], call);
  const { engine, handle } = model;
  const rename = entriesOf(options.rename, "rename");
  for (const [key, name] of rename) checkString(name, `the new name of ${key}`);
  const entries = entriesOf(record ?? null, `the record to ${call}`);
  const ask = (hold: Hold) => engine.take<unknown>(handle[call](parameterRecord(model, entries, rename, hold), rename));
  return engine.holding(ask) as Answers[Call];
}
