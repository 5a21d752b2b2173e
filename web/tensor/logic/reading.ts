// Everything that the panel reads about one item from one run.

import { messageOf } from "../../../common/basics.js";
import type { Context, DescribedValue, Item, RunReader } from "../../panels.js";
import type { Flow } from "./flow.js";

export interface Reading extends Partial<Context> {
  item: Item;
  flow: Flow;
  value?: DescribedValue;
  /** Why there is no value. */
  problem?: string;
}

export async function readValue(reader: RunReader, flow: Flow, item: Item): Promise<Reading> {
  if (!item.readable) return { item, flow, problem: "This run has no value for it." };
  try {
    return { item, flow, value: await reader.described(item.name) };
  } catch (error) {
    return { item, flow, problem: messageOf(error) };
  }
}

/** The value can be shown without its context, so one that cannot be read is left out. */
export async function withContext(reader: RunReader, reading: Reading): Promise<Reading> {
  const { item, value } = reading;
  if (!value) return reading;
  return { ...reading, ...(await reader.context(item.name, item.parent !== null).catch(() => undefined)) };
}
