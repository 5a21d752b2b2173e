// Stops where a value would be ignored, since the model holds a constant in its place.

import { RelayScopeError } from "../errors.js";
import type { NativeModel, NativeRecord, Outcome } from "../native.js";
import type { Owned } from "../owned.js";
import { listSome } from "../words.js";
import type { Offer } from "./placing.js";

declare module "../native.js" {
  interface Native {
    /** The keys that name a folded initializer, or a parameter that a pass made a constant, and hold other values. */
    contradictedConstants(model: NativeModel, record: NativeRecord): Outcome<string[]>;
    isRead(model: NativeModel, node: string): Outcome<boolean>;
  }
}

/** The constant's own value is harmless, and files of weights often hold it. */
export function checkConstants({ engine, handle }: Owned<NativeModel>, offer: Offer, set?: NativeRecord): void {
  const contradicted = (record: NativeRecord) => engine.take(engine.native.contradictedConstants(handle, record));
  const unused = new Set(offer.unused.map(({ name }) => name));
  const ignored = [
    ...(unused.size > 0 ? contradicted(offer.record).filter((key) => unused.has(key)) : []),
    ...(set ? contradicted(set).filter((name) => !engine.take(engine.native.isRead(handle, name))) : []),
  ];
  if (ignored.length === 0) return;
  throw new RelayScopeError(
    "binding",
    `the model holds a constant for ${listSome(ignored)}, so another value would be ignored. ` +
      "A parameter stays open if it is among the inputs of the passes; " +
      "an ONNX initializer, if it is an input too in a graph of IR version 4 or later",
  );
}
