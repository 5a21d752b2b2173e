// What goes with a transformer's token ids when only those are given.

import { checkOptions, listOf } from "../checks.js";
import { fitsType, isFloat, sizeOf } from "../dtypes.js";
import { addEntries } from "../inputs.js";
import type { Model } from "../model.js";
import { findSpelling, parameterNames } from "../parameter-names.js";
import type { DType, FillOptions, PortInfo, Tensor } from "../types.js";
import { listSome } from "../words.js";
import { fittedShape } from "./fitting.js";
import { parametersNamed } from "./placing.js";
import {
  CACHE,
  CACHE_SWITCH,
  CROSS,
  ENCODED,
  isTokenIds,
  MASK,
  POSITIONS,
  prefixOf,
  TOKEN_IDS,
  TOKEN_TYPES,
} from "./token-names.js";

export interface Companion {
  name: string;
  /** The parameter that holds the token ids. */
  of: string;
  /** A mask is ones, token types are zeros, positions are counted, and a cache is empty. */
  holds: "ones" | "zeros" | "positions" | "empty";
}

export interface Companions {
  /** For `run`, beside the given inputs. */
  inputs: Record<string, Tensor>;
  companions: Companion[];
  warnings: string[];
}

/** The axis that is named as a length, or else the usual one. */
function lengthAxis({ shape }: PortInfo, usual: number): number {
  const axis = shape?.findLastIndex((extent) => typeof extent === "string" && /seq|len|past/i.test(extent)) ?? -1;
  return axis < 0 ? usual : axis;
}

const cacheAxis = (port: PortInfo, rank: number) => lengthAxis(port, rank - 2);

interface Tokens {
  name: string;
  dtype: DType;
  shape: number[];
  axis: number;
  /** How many tokens came before these, and are in a cache. */
  past: number;
}

class Accompanist {
  readonly made: (Companion & { dtype: DType; shape: number[]; data: number[] })[] = [];
  readonly #given = new Map<string, Tensor>();
  readonly #ports: PortInfo[];
  readonly #lacking: PortInfo[];

  constructor(
    readonly model: Model,
    inputs: Record<string, Tensor>,
    except: readonly string[],
  ) {
    const names = parameterNames(model);
    for (const [key, tensor] of Object.entries(inputs)) this.#given.set(findSpelling(key, names) ?? key, tensor);
    this.#ports = parametersNamed(model.owned, names).filter((port) => port !== null);
    this.#lacking = model.inputs.filter(({ name }) => !this.#given.has(name) && !except.includes(name));
  }

  run(): void {
    const ids = this.#ports.filter(({ name }) => isTokenIds(name));
    const decoder = ids.find(({ name }) => /decoder/.test(name)) ?? ids[0];
    for (const port of ids) {
      const tokens = this.#tokensOf(port);
      if (!tokens) continue;
      if (port === decoder) tokens.past = this.#settleCache(tokens);
      const prefix = prefixOf(port.name, TOKEN_IDS);
      for (const other of this.#lacking) {
        if (prefixOf(other.name, MASK) === prefix) this.#addMask(other, tokens);
        else if (prefixOf(other.name, TOKEN_TYPES) === prefix) this.#addRows(other, tokens, "zeros");
        else if (prefixOf(other.name, POSITIONS) === prefix) this.#addRows(other, tokens, "positions");
        else if (prefix === "" && prefixOf(other.name, MASK) === "encoder_") this.#addEncoderMask(other, tokens, ids);
      }
    }
  }

  /** Of a parameter that has a value, as the run will have it. */
  #typeOf({ name, dtype, shape: declared }: PortInfo): { dtype: DType; shape: number[] } | undefined {
    const { params } = this.model;
    const value = this.#given.get(name) ?? (Object.hasOwn(params, name) ? params[name] : undefined);
    const shape =
      value?.shape && (this.#given.has(name) && declared ? fittedShape(value.shape, declared) : value.shape);
    return shape && { dtype: dtype ?? value.dtype, shape };
  }

  #tokensOf(port: PortInfo): Tokens | undefined {
    const type = this.#typeOf(port);
    // A vision transformer's tokens are vectors.
    if (!type || type.shape.length === 0 || (isFloat(type.dtype) && type.shape.length > 2)) return undefined;
    return { name: port.name, ...type, axis: lengthAxis(port, type.shape.length - 1), past: 0 };
  }

  /** Takes the first of the shapes that the parameter allows. With none, it is no companion. */
  #add(port: PortInfo, tokens: Tokens, holds: Companion["holds"], shapes: number[][]): void {
    const dtype = port.dtype ?? tokens.dtype;
    const shape = shapes.find((candidate) => fitsType({ dtype, shape: candidate }, port));
    if (!shape || port.fields || this.made.some(({ name }) => name === port.name)) return;
    const data = Array.from({ length: sizeOf(shape) }, (_, i) =>
      holds === "positions" ? positionAt(tokens, shape, i) : Number(holds === "ones"),
    );
    this.made.push({ name: port.name, of: tokens.name, holds, dtype, shape, data });
  }

  /** One row may serve the whole batch. */
  #addRows(port: PortInfo, tokens: Tokens, holds: "zeros" | "positions"): void {
    const { shape, axis } = tokens;
    const row = shape.map((extent, other) => (other === axis ? extent : 1));
    this.#add(port, tokens, holds, [shape, row, [shape[axis]]]);
  }

  #addMask(port: PortInfo, tokens: Tokens): void {
    const { shape, axis, past } = tokens;
    const spanning = shape.with(axis, past + shape[axis]);
    // Floats that are spread over the heads are added to the scores, and are not a mask of ones.
    const isSpread = shape.length === 2 && port.shape?.at(-2) === 1 && port.dtype && !isFloat(port.dtype);
    const spread = isSpread ? [spanning.toSpliced(1, 0, 1), spanning.toSpliced(1, 0, 1, 1)] : [];
    this.#add(port, tokens, "ones", [spanning, shape, ...spread]);
  }

  /** A decoder that is exported alone is given the encoder's result in place of its ids. */
  #addEncoderMask(port: PortInfo, tokens: Tokens, ids: PortInfo[]): void {
    const states = this.#ports.find(({ name }) => ENCODED.test(name));
    const cross = this.#ports.find(({ name }) => CACHE.test(name) && CROSS.test(name));
    const [encoded, cached] = [states, cross].map((source) => source && this.#typeOf(source)?.shape);
    if (encoded) this.#add(port, tokens, "ones", [encoded.slice(0, 2)]);
    else if (cross && cached) this.#add(port, tokens, "ones", [[cached[0], cached[cacheAxis(cross, cached.length)]]]);
    else if (!states && ids.some(({ name }) => /decoder/.test(name))) this.#add(port, tokens, "ones", [tokens.shape]);
  }

  /** How many tokens the cache holds. One that nobody gave is empty where it can be, as at the first step. */
  #settleCache(tokens: Tokens): number {
    const caches = this.#ports.filter(({ name, shape }) => CACHE.test(name) && (shape?.length ?? 0) > 2);
    const own = caches.filter(({ name }) => !CROSS.test(name));
    const lacks = (port: PortInfo) => this.#lacking.some(({ name }) => name === port.name);
    const cacheSwitch = this.#lacking.find(({ name }) => name === CACHE_SWITCH);
    const first = own.find((port) => !lacks(port)) ?? own[0];
    if (!first) return 0;
    const shape = this.#typeOf(first)?.shape ?? first.shape ?? [];
    const length = shape[cacheAxis(first, shape.length)];
    const past = typeof length === "number" ? length : 0;
    if (own.every(lacks) && past === 0)
      for (const port of (cacheSwitch ? caches : own).filter(lacks)) this.#addEmptyCache(port, tokens);
    if (cacheSwitch) this.#add(cacheSwitch, tokens, past > 0 ? "ones" : "zeros", [[1], []]);
    return past;
  }

  #addEmptyCache(port: PortInfo, tokens: Tokens): void {
    const declared = port.shape ?? [];
    const shape = declared.with(cacheAxis(port, declared.length), 0);
    if (shape.filter((extent) => typeof extent !== "number").length > 1) return;
    const batch = sizeOf(tokens.shape.with(tokens.axis, 1));
    this.#add(port, tokens, "empty", [shape.map((extent) => (typeof extent === "number" ? extent : batch))]);
  }
}

function positionAt({ axis, past }: Tokens, shape: number[], index: number): number {
  const along = Math.min(axis, shape.length - 1);
  return past + (Math.floor(index / sizeOf(shape.slice(along + 1))) % shape[along]);
}

function describe(companions: Companion[]): string[] {
  const words = { ones: "ones for", zeros: "zeros for", positions: "counted positions for", empty: "an empty" };
  return [...new Set(companions.map(({ of }) => of))].map((ids) => {
    const parts = Object.entries(words).flatMap(([holds, phrase]) => {
      const names = companions.filter((one) => one.of === ids && one.holds === holds).map(({ name }) => name);
      return names.length > 0 ? [`${phrase} ${listSome(names, 2)}`] : [];
    });
    return `to go with ${ids}, the run takes ${parts.join("; ")}`;
  });
}

/** Values for the mask, token types, positions and cache that have none, where token ids are bound or among `inputs`. */
export function companionsOf(model: Model, inputs: Record<string, Tensor> = {}, options: FillOptions = {}): Companions {
  checkOptions(options, ["except"], "companionsOf");
  if (!parameterNames(model).some(isTokenIds)) return { inputs: {}, companions: [], warnings: [] };
  const accompanist = new Accompanist(model, inputs, listOf(options.except));
  accompanist.run();
  const { made } = accompanist;
  const { engine } = model.owned;
  const tensors = engine.holding((hold) => {
    const entries = made.map((one): [string, unknown] => [one.name, one]);
    const record = addEntries(engine, hold(new engine.native.Record()), entries, () => undefined);
    return made.map(({ name }, index) => [name, engine.takeValue(record.valueAt(index)) as Tensor]);
  });
  const companions = made.map(({ name, of, holds }) => ({ name, of, holds }));
  return { inputs: Object.fromEntries(tensors), companions, warnings: describe(companions) };
}
