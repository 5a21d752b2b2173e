// Ranks values without sorting them all.

/** The places of the `count` largest, the earlier first among equals. NaN comes before all, as it must be seen. */
export function largest(length: number, valueAt: (place: number) => number, count: number): number[] {
  const best: { place: number; value: number }[] = [];
  for (let place = 0; place < length; place++) {
    const value = valueAt(place);
    const beats = (other: { value: number }) => !Number.isNaN(other.value) && !(value <= other.value);
    if (best.length === count && !beats(best[count - 1])) continue;
    const rank = best.findIndex(beats);
    best.splice(rank < 0 ? best.length : rank, 0, { place, value });
    best.length = Math.min(best.length, count);
  }
  return best.map(({ place }) => place);
}
