// Values as flat lists of tensors.

import type { Tensor, Value } from "./types.js";

/** A tuple's fields are named as in `%2.0`. */
export function flatEntries(name: string, value: Value): [string, Tensor][] {
  return Array.isArray(value)
    ? value.flatMap((field, index) => flatEntries(`${name}.${index}`, field))
    : [[name, value]];
}
