// Where two texts or lists differ.

/** How many items they share at the `start`, and of the rest at the `end`. */
export function changedSpan(before: ArrayLike<unknown>, after: ArrayLike<unknown>): { start: number; end: number } {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before[before.length - 1 - end] === after[after.length - 1 - end]) end++;
  return { start, end };
}
