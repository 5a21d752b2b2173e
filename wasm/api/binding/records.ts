// Hands a record of tensors to a model's parameters.

import { checkFlag, checkOptions, checkString, entriesOf } from "../checks.js";
import { fitsType } from "../dtypes.js";
import type { Hold } from "../engine.js";
import { addEntries, isSelfDescribing } from "../inputs.js";
import type { NativeModel } from "../native.js";
import type { Owned } from "../owned.js";
import type { BindOptions, PortInfo, Tensor, TensorRecord, TypeInfo } from "../types.js";
import { checkConstants } from "./constants.js";
import { checkOverrides } from "./leftovers.js";
import { type Offer, type Placing, type PlacingOptions, parametersNamed, placeRecord, type Rename } from "./placing.js";

/** What binding leaves a model to say, and to check before it generates values. Derived models keep it. */
export interface Remarks {
  notes: string[];
  leftovers: PortInfo[];
}

export interface Settings extends Omit<PlacingOptions, "bare"> {
  allowUnused: boolean;
}

/** A record whose keys need no renaming, and whose tensors have their parameters' types. */
export function settingsOf({ rename, allowUnused = false }: BindOptions): Settings {
  const pairs = entriesOf(rename, "rename");
  for (const [key, name] of pairs) checkString(name, `the new name of ${key}`);
  return { rename: new Map(pairs), allowUnused: checkFlag(allowUnused, "allowUnused") };
}

export function bindSettingsOf(options: BindOptions, call: string): Settings {
  checkOptions(options, ["rename", "allowUnused"], call);
  return settingsOf(options);
}

/** Bare data takes the type of the parameter that its key matches. */
export function copyRecord(
  { engine, handle }: Owned<NativeModel>,
  given: [string, unknown][],
  rename: Rename,
  hold: Hold,
) {
  const keys = given.map(([key]) => key);
  let types: (TypeInfo | null)[] | undefined;
  const record = addEntries(engine, hold(new engine.native.Record()), given, (index) => {
    types ??= engine.take(handle.parameterTypes(keys, [...rename]));
    return types[index];
  });
  return { record, bare: new Set(given.filter(([, input]) => !isSelfDescribing(input)).map(([key]) => key)) };
}

export function offerRecord(
  model: Owned<NativeModel>,
  given: [string, unknown][],
  settings: Settings,
  hold: Hold,
): Offer {
  const { engine } = model;
  const { record: copy, bare } = copyRecord(model, given, settings.rename, hold);
  const placing = placeRecord(model, copy, { ...settings, bare });
  const record = hold(new engine.native.Record());
  for (const [index, { name }] of placing.entries.entries()) {
    if (name !== null) engine.take(engine.native.shareEntry(copy, index, record, name));
  }
  return { ...placing, record };
}

/** As `offerRecord`. Most runs' inputs need no placing, and the core checks them as the run begins. */
export function offerInputs(model: Owned<NativeModel>, inputs: TensorRecord, settings: Settings, hold: Hold): Offer {
  const given = entriesOf(inputs, "the inputs");
  const parameters = parametersNamed(
    model,
    given.map(([key]) => key),
  );
  const isReady = ([, input]: [string, unknown], index: number) => {
    const [parameter, tensor] = [parameters[index], input as Tensor];
    return parameter && (!isSelfDescribing(input) || (Array.isArray(tensor.shape) && fitsType(tensor, parameter)));
  };
  if (settings.rename.size > 0 || !given.every(isReady)) return offerRecord(model, given, settings, hold);
  const record = addEntries(model.engine, hold(new model.engine.native.Record()), given, (index) => parameters[index]);
  return { record, entries: [], unused: [], notes: [] };
}

export type Bound = [handle: NativeModel, remarks: Remarks];

export function bindOffer(model: Owned<NativeModel>, earlier: Remarks, offer: Offer, settings: Settings): Bound {
  if (!settings.allowUnused) {
    checkConstants(model, offer);
    checkOverrides(model, offer, "bind");
  }
  const offered = new Set(offer.entries.map(({ key }) => key));
  const unsettled = earlier.leftovers.filter(({ name }) => !offered.has(name));
  const remarks = {
    notes: [...earlier.notes, ...offer.notes],
    leftovers: settings.allowUnused ? unsettled : [...unsettled, ...offer.unused],
  };
  return [model.engine.take(model.handle.bind(offer.record, [])), remarks];
}

export function bindRecord(
  model: Owned<NativeModel>,
  earlier: Remarks,
  record: TensorRecord,
  settings: Settings,
): Bound {
  const given = entriesOf(record ?? null, "the record to bind");
  return model.engine.holding((hold) => bindOffer(model, earlier, offerRecord(model, given, settings, hold), settings));
}

/** The parameter that each key goes to, or `null`. */
export const matchesOf = ({ entries }: Placing): Record<string, string | null> =>
  Object.fromEntries(entries.map(({ key, parameter }) => [key, parameter]));

export function matchRecord(model: Owned<NativeModel>, record: TensorRecord, settings: Settings) {
  const given = entriesOf(record ?? null, "the record to match");
  const offer = model.engine.holding((hold) => offerRecord(model, given, settings, hold));
  if (!settings.allowUnused) checkOverrides(model, offer, "bind");
  return matchesOf(offer);
}
