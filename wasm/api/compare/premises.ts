// Says when the two sides did not run on the same values, or may not have. No layer can be blamed then.

import type { Trace } from "../trace.js";
import { listSome } from "../words.js";
import type { NativePremise } from "./native.js";
import type { ComparisonRow } from "./types.js";

export interface Premises {
  /** The sentences with which the summary begins. */
  doubts: string[];
  /** The rows of the parameters that differ, and that those sentences do not name. */
  others: ComparisonRow[];
}

export interface Evidence {
  ours: Trace;
  /** The other side, if it is a trace. */
  theirs: Trace | undefined;
  premises: NativePremise[];
  /** The parameters that both sides hold, and that differ. */
  differing: ComparisonRow[];
  /** Generated before our run, and given to it. */
  generated: readonly string[];
}

/** Many models call their only input "input", and their only output "output". */
export const named = (noun: string, names: string[]): string =>
  names.length === 1 && names[0] === noun ? noun : `${noun} ${listSome(names, 3)}`;

/** Such as "The input x and the weights w, b", with the words that agree with it. */
function subjectOf(names: string[], data: Set<string>) {
  const groups = {
    input: names.filter((name) => data.has(name)),
    weight: names.filter((name) => !data.has(name)),
  };
  const present = Object.entries(groups).filter(([, members]) => members.length > 0);
  const nouns = present.map(([noun, members]) => (members.length === 1 ? noun : `${noun}s`));
  const text = present.map(([, members], index) => named(nouns[index], members)).join(" and the ");
  return {
    subject: `The ${text}`,
    isOne: names.length === 1,
    // There may be more generated weights than the first fault reads.
    advice: `give both sides the same ${nouns.map((noun) => (noun === "weight" ? "weights" : noun)).join(" and ")}`,
  };
}

export function premisesOf({ ours, theirs, premises, differing, generated }: Evidence): Premises {
  const made = new Set([...ours.generated, ...generated]);
  const unequal = new Set(differing.map(({ node }) => node));
  const equal = premises.filter(({ name, theirs }) => theirs !== null && !unequal.has(name));
  const shared = new Set(equal.map(({ theirs }) => theirs));
  const strange = theirs?.generated.filter((name) => !shared.has(name) && !made.has(name)) ?? [];
  const isUnknown = ({ theirs, feedsFirstFault }: NativePremise) => theirs === null && feedsFirstFault;
  const regenerated = new Set(strange);
  const explained = new Set(premises.filter(({ theirs }) => regenerated.has(theirs ?? "")).map(({ name }) => name));
  const suspects = premises.filter(
    (one) => made.has(one.name) && !explained.has(one.name) && (unequal.has(one.name) || isUnknown(one)),
  );
  if (strange.length + suspects.length + differing.length === 0) return { doubts: [], others: [] };

  const { engine, handle } = ours.owned;
  const uses = engine.take(engine.native.parameterUsesIn(handle));
  const data = new Set(uses.filter(({ isInput }) => isInput).map(({ name }) => name));
  const doubts: string[] = [];
  if (strange.length > 0) {
    const values = strange.length === 1 ? "a generated value" : "generated values";
    doubts.push(`The other side ran on ${values} for ${listSome(strange, 3)}, not on ours: give both sides the same.`);
  }
  if (suspects.length > 0) {
    const { subject, isOne, advice } = subjectOf(
      suspects.map(({ name }) => name),
      data,
    );
    const certainty = suspects.some(({ name }) => unequal.has(name)) ? "was" : "may have been";
    doubts.push(
      `${subject} ${isOne ? "was" : "were"} generated, and the other side ${certainty} made from ` +
        `${isOne ? "another" : "others"}: ${advice} before you blame a layer.`,
    );
  }
  const given = differing.filter(({ node }) => !made.has(node) && !explained.has(node));
  const inputs = given.map(({ node }) => node).filter((name) => data.has(name));
  if (inputs.length > 0) {
    const { subject, isOne, advice } = subjectOf(inputs, data);
    doubts.push(`${subject} ${isOne ? "is" : "are"} not the same on both sides: ${advice} before you blame a layer.`);
  }
  return { doubts, others: given.filter(({ node }) => !data.has(node)) };
}
