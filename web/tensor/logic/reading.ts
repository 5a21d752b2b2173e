// Everything that the panel reads about one item from one run.

import type { Value } from "relayscope";
import { messageOf } from "../../../common/basics.js";
import type { Item, RunReader } from "../../panels.js";
import type { Flow } from "./flow.js";
import { findQuantisation, type Quantisation } from "./quantisation.js";

export interface Reading {
  item: Item;
  flow: Flow;
  value?: Value;
  /** Why there is no value. */
  problem?: string;
  history?: Value[];
  original?: Value;
  quantisation?: Quantisation;
}

export async function readValue(reader: RunReader, flow: Flow, item: Item): Promise<Reading> {
  if (!item.readable) return { item, flow, problem: "This run has no value for it." };
  try {
    return { item, flow, value: await reader.value(item.name) };
  } catch (error) {
    return { item, flow, problem: messageOf(error) };
  }
}

/** The value can be shown without any of these, so one that cannot be read is left out. */
export async function withContext(reader: RunReader, reading: Reading): Promise<Reading> {
  const { item, flow, value } = reading;
  if (!value) return reading;
  const optional = <T>(answer: Promise<T> | false) => (answer ? answer.catch(() => undefined) : undefined);
  const [history, original, quantisation] = await Promise.all([
    optional(item.parent !== null && reader.history(item.name)),
    optional(reader.original(item.name)),
    optional(!Array.isArray(value) && findQuantisation(flow, item, value, (name) => reader.operands(name))),
  ]);
  return { ...reading, history, original, quantisation };
}
