// Gives a second model the values of a first one's run, so that the two can be compared.

import { companionsOf } from "../binding/companions.js";
import { RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import { spellingsOf } from "../parameter-names.js";
import type { Trace } from "../trace.js";
import type { PortInfo, Tensor, Value } from "../types.js";
import { listSome } from "../words.js";
import type { ParameterUse } from "./native.js";
import { type Handover, handOver, mayTake } from "./second-values.js";

export interface SharedInputs {
  inputs: Record<string, Tensor>;
  /** Says so if an input was paired by its place, converted, made to go with token ids, or could not be given. */
  warnings: string[];
}

type Port = PortInfo & ParameterUse;

function usesOf({ owned: { engine, handle } }: Model): ParameterUse[] {
  return engine.take(engine.native.parameterUses(handle));
}

/** Nothing if the run has no such tensor. */
function tensorIn(trace: Trace, name: string): Tensor | undefined {
  try {
    const value = trace.get<Value>(name);
    return Array.isArray(value) ? undefined : value;
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "memory") throw error;
    return undefined;
  }
}

/** From the second model's names to the first one's. */
function namesakesOf(ours: ParameterUse[], theirs: ParameterUse[]): Map<string, string> {
  const pairsOf = (from: ParameterUse[], to: ParameterUse[]) => {
    const names = new Set(to.map(({ name }) => name));
    return from.flatMap(({ name }): [string, string][] => {
      const other = spellingsOf(name).find((spelling) => names.has(spelling));
      return other === undefined ? [] : [[name, other]];
    });
  };
  const reversed = pairsOf(ours, theirs).map(([our, their]): [string, string] => [their, our]);
  return new Map([...reversed, ...pairsOf(theirs, ours)]);
}

/** Pairs the inputs whose names the first model does not have with its parameters whose names the second lacks. */
class Placement {
  readonly handovers: Handover[] = [];
  readonly #ports: Set<Port>;
  readonly #free: Set<ParameterUse>;

  constructor(
    readonly trace: Trace,
    ports: Port[],
    free: ParameterUse[],
  ) {
    this.#ports = new Set(ports);
    this.#free = new Set(free);
  }

  run(ours: ParameterUse[]): void {
    // The same inputs may be read in other ways, as after a cast, but data is never read as a layer's weight.
    const sortedUses = (all: ParameterUse[]) => String(all.map(({ use }) => use).sort());
    const open = [...this.#free].filter(({ isOpen }) => isOpen);
    const ports = [...this.#ports];
    if (sortedUses(open) !== sortedUses(ports)) this.#pairAll(ports, open);
    for (const use of ["data", "weight", "adjustment"]) {
      const isSuch = (parameter: ParameterUse) => parameter.use === use;
      this.#pairAll(
        [...this.#ports].filter(isSuch),
        [...this.#free].filter(isSuch).filter(({ isOpen }) => isOpen),
      );
    }
    const left = [...this.#ports].filter(({ use }) => use === "data");
    const candidates = this.#dataCandidates(ours, left.length);
    for (const port of left)
      candidates.some((parameter) => this.#free.has(parameter) && this.#pairAll([port], [parameter]));
  }

  /** What was given is likelier than what was generated. Last comes data that was bound like a weight. */
  #dataCandidates(ours: ParameterUse[], count: number): ParameterUse[] {
    const generated = new Set(this.trace.generated);
    const data = ours.filter(({ use }) => use === "data");
    const given = data.filter(({ name, isOpen }) => isOpen && !generated.has(name));
    const made = data.filter(({ name }) => generated.has(name));
    const bound = data.filter((parameter) => !parameter.isOpen && this.#free.has(parameter));
    return [...given, ...made, ...(given.length > 0 ? [] : bound.slice(0, count))];
  }

  /** Each with the one in its place, or none at all. */
  #pairAll(ports: Port[], parameters: ParameterUse[]): boolean {
    if (ports.length !== parameters.length) return false;
    const handovers: Handover[] = [];
    for (const [index, port] of ports.entries()) {
      const { name, use } = parameters[index];
      const tensor = (use === "weight") === (port.use === "weight") && tensorIn(this.trace, name);
      const handover = tensor && { name, tensor, port, isData: use === "data" && port.use === "data" };
      if (!handover || !mayTake(handover)) return false;
      handovers.push(handover);
    }
    for (const [index, handover] of handovers.entries()) {
      this.handovers.push(handover);
      this.#ports.delete(ports[index]);
      this.#free.delete(parameters[index]);
    }
    return true;
  }
}

function give(handovers: Handover[], trace: Trace, second: Model): SharedInputs {
  const inputs: [string, Tensor][] = [];
  const warnings: string[] = [];
  const changed = new Map<string, string[]>();
  for (const [index, handed] of handOver(handovers, trace, second).entries()) {
    const { name, port } = handovers[index];
    if ("problem" in handed) {
      warnings.push(`the second model's ${port.name} cannot take the value of ${name}: ${handed.problem}`);
      continue;
    }
    inputs.push([port.name, handed.tensor]);
    const change = handed.changes.join(" and ");
    if (change && !changed.get(change)?.push(name)) changed.set(change, [name]);
  }
  const notes = [...changed].map(([change, names]) => `${change} for the second model: ${listSome(names, 6)}`);
  return { inputs: Object.fromEntries(inputs), warnings: [...notes, ...warnings] };
}

function describePlaces(handovers: Handover[]): string[] {
  if (handovers.length === 0) return [];
  const theirs = listSome(
    handovers.map(({ port }) => port.name),
    4,
  );
  const ours = listSome(
    handovers.map(({ name }) => name),
    4,
  );
  const take = handovers.length === 1 ? "takes the value" : "take the values";
  return [`the second model's ${theirs} ${take} of ${ours}`];
}

/**
 * The values that `model` had in `trace`, for the inputs of `second`: by name or else by place, and in the dtype, layout
 * and quantisation that it takes. With `companions`, a mask or the like that only `second` has is made to go with its
 * token ids.
 */
export function inputsForSecond(model: Model, trace: Trace, second: Model, { companions = false } = {}): SharedInputs {
  const ours = usesOf(model);
  const theirs = usesOf(second);
  const namesakes = namesakesOf(ours, theirs);
  const uses = new Map(theirs.map((parameter) => [parameter.name, parameter]));
  const ports = second.inputs.map((port): Port => ({ ...(uses.get(port.name) as ParameterUse), ...port }));
  const accompany = (inputs: Record<string, Tensor>) =>
    companions ? companionsOf(second, inputs) : { inputs: {}, warnings: [] };

  const named = ports.flatMap((port): Handover[] => {
    const name = namesakes.get(port.name);
    const tensor = name !== undefined && tensorIn(trace, name);
    return tensor ? [{ name, tensor, port, isData: port.use === "data" }] : [];
  });
  const byName = give(named, trace, second);

  const implied = accompany(byName.inputs).inputs;
  const taken = new Set(namesakes.values());
  const placement = new Placement(
    trace,
    ports.filter(({ name }) => !namesakes.has(name) && !Object.hasOwn(implied, name)),
    ours.filter(({ name }) => !taken.has(name)),
  );
  placement.run(ours);
  const byPlace = give(placement.handovers, trace, second);
  const placed = placement.handovers.filter(({ port }) => Object.hasOwn(byPlace.inputs, port.name));

  const inputs = { ...byName.inputs, ...byPlace.inputs };
  // The token ids may have been paired by their place.
  const made = accompany(inputs);
  return {
    inputs: { ...made.inputs, ...inputs },
    warnings: [...describePlaces(placed), ...byName.warnings, ...byPlace.warnings, ...made.warnings],
  };
}
