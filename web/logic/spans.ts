// Where two texts or lists differ.

export type Sequence = string | unknown[];

/** Texts are compared this many characters at a time, so that typing in a long one stays quick. */
const stride = 1024;

/** How many items they share at the `start`, and of the rest at the `end`. */
export function changedSpan(before: Sequence, after: Sequence): { start: number; end: number } {
  const shorter = Math.min(before.length, after.length);
  const agree = (one: number, other: number, size: number) =>
    size === 1 ? before[one] === after[other] : before.slice(one, one + size) === after.slice(other, other + size);
  let [start, end] = [0, 0];
  for (const size of [stride, 1]) while (start + size <= shorter && agree(start, start, size)) start += size;
  for (const size of [stride, 1]) {
    while (start + end + size <= shorter && agree(before.length - end - size, after.length - end - size, size))
      end += size;
  }
  return { start, end };
}
