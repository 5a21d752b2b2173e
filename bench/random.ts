// Random contents that are the same in every process.

function randomWords(count: number, seed: number): Int32Array {
  const words = new Int32Array(count);
  for (let i = 0, state = Math.imul(seed + 1, 0x9e3779b9) | 1; i < count; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    words[i] = state;
  }
  return words;
}

/** Numbers that are at most `spread` from `centre`. */
export function noise(count: number, seed: number, spread = 1, centre = 0): Float32Array {
  const words = randomWords(count, seed);
  const values = new Float32Array(words.buffer);
  for (let i = 0; i < count; i++) values[i] = centre + (spread * words[i]) / 2 ** 31;
  return values;
}

export function randomBytes(count: number, seed: number): Uint8Array {
  return new Uint8Array(randomWords(Math.ceil(count / 4), seed).buffer, 0, count);
}

/** The bits of float16 numbers near these, which must be within its range. What would be subnormal becomes zero. */
export function toHalves(values: Float32Array): Uint16Array {
  const words = new Int32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < words.length; i++) {
    const magnitude = (((words[i] & 0x7fffffff) + 0x1000) >> 13) - ((127 - 15) << 10);
    halves[i] = magnitude < 0x400 ? 0 : ((words[i] >> 16) & 0x8000) | magnitude;
  }
  return halves;
}
