// Joins pieces of bytes.

/** With a `size`, the parts may be made as they are asked for, so that only one is held at a time. */
export function joinBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer>;
export function joinBytes(parts: Iterable<Uint8Array>, size: number): Uint8Array<ArrayBuffer>;
export function joinBytes(
  parts: Iterable<Uint8Array>,
  size = [...parts].reduce((sum, { length }) => sum + length, 0),
): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(size);
  let filled = 0;
  for (const part of parts) {
    whole.set(part, filled);
    filled += part.length;
  }
  return whole;
}
