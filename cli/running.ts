// Runs a model, or one of its stages, on the values that a command line gives.
import { type Companion, companionsOf, type Model, type RunOptions, type Tensor, type Trace } from "relayscope";
import { findSpelling } from "../common/basics.js";
import type { Arguments, Option } from "./command.js";
import { reportWarning } from "./diagnostics.js";
import { inputOptions, readGivenInputs, tensorsOf } from "./inputs.js";
import { checkUnusedTensors, modelOptions, type OpenModel, openFirstModel } from "./model.js";
import { withProgress } from "./progress.js";
import { Renames } from "./renames.js";

export const valueOptions = { ...modelOptions, ...inputOptions };

export const untilOption = {
  until: { value: "NAME", repeats: true, help: "Run only what this layer depends on" },
} satisfies Record<string, Option>;

export const kernelsOption = {
  kernels: { value: "KIND", choices: ["fast", "reference", "loops"], help: "What computes the layers" },
} satisfies Record<string, Option>;

export const untilOf = (args: Arguments): string[] | undefined => (args.has("until") ? args.all("until") : undefined);

export class Runner {
  /** The names whose values were generated, in any of the runs. */
  readonly generated = new Set<string>();
  /** What was made to go with the token ids, by name. */
  readonly companions = new Map<string, Companion>();

  constructor(
    readonly opened: OpenModel,
    readonly inputs: Record<string, Tensor>,
    readonly fill: number | undefined,
    readonly allowUnused = false,
  ) {}

  /** `model` is the opened one, or was derived from it. */
  async run(model: Model, options: RunOptions = {}): Promise<Trace> {
    const companions = await this.#companions(options.set as Record<string, Tensor> | undefined);
    const given = { ...companions, ...this.inputs };
    if (model === this.opened.model) return this.#run(model, given, options);
    const generated = Object.entries(await this.#sourceValues(given));
    const isSet = (name: string) => Object.keys(options.set ?? {}).some((key) => findSpelling(key, [name]));
    const inputs = { ...Object.fromEntries(generated.filter(([name]) => !isSet(name))), ...given };
    return this.#run(model, inputs, options);
  }

  /** Token ids may be given as an input, or set. */
  async #companions(set: Record<string, Tensor> = {}): Promise<Record<string, Tensor>> {
    const { model, located } = this.opened;
    const { inputs, companions, warnings } = companionsOf(model, { ...this.inputs, ...set });
    // A tensor that matches nothing may be a misspelt mask.
    if (companions.length > 0 && !this.allowUnused)
      await located(() => checkUnusedTensors(model, this.inputs, Object.keys(inputs)));
    for (const companion of companions) this.companions.set(companion.name, companion);
    warnings.forEach(reportWarning);
    return inputs;
  }

  /** A generated value suits its role, which a pass may hide, so a derived model takes the source's values. */
  async #sourceValues(inputs: Record<string, Tensor>): Promise<Record<string, Tensor>> {
    const { model } = this.opened;
    if (this.fill === undefined || model.inputs.length === 0) return {};
    const trace = await this.#run(model, inputs, { until: model.inputs.map(({ name }) => name) });
    const values = trace.toRecord(trace.generated);
    trace.dispose();
    return values;
  }

  async #run(model: Model, inputs: Record<string, Tensor>, options: RunOptions): Promise<Trace> {
    // A derived model has the values that the opened one was checked with.
    const allowUnused = this.allowUnused || model !== this.opened.model;
    const trace = await withProgress((onProgress) =>
      this.opened.located(() => model.run(inputs, { ...options, fill: this.fill, allowUnused, onProgress })),
    );
    trace.warnings.forEach(reportWarning);
    for (const name of trace.generated) this.generated.add(name);
    return trace;
  }
}

export async function openRunner(args: Arguments): Promise<Runner> {
  const fill = args.wholeNumber("fill");
  const opened = await openFirstModel(args);
  const inputs = await tensorsOf(await readGivenInputs(args), opened.model, args);
  Renames.of(args).checkAllUsed();
  return new Runner(opened, inputs, fill, args.has("allow-unused"));
}
