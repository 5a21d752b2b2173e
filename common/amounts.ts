// Large counts and shares, as a profile shows them.

/** To three digits: 1234567 is [1.23, "M"]. */
export function withPrefix(amount: number): [scaled: number, prefix: string] {
  const rounded = Number(amount.toPrecision(3));
  const power = Math.min(4, Math.floor(Math.log10(Math.max(rounded, 1)) / 3));
  return [Number((rounded / 1000 ** power).toPrecision(3)), ["", "k", "M", "G", "T"][power]];
}

export const shareText = (share: number): string => `${(100 * share).toFixed(1)}%`;
