// The most multiply-adds that one thread of this engine does in a second: independent ones, on registers alone.

const CHAINS = 12;
const LANES = 4;

const OP = {
  loop: 0x03,
  end: 0x0b,
  branchIf: 0x0d,
  get: 0x20,
  set: 0x21,
  tee: 0x22,
  i32Const: 0x41,
  i32Subtract: 0x6b,
};
const SIMD = {
  splat: [0xfd, 0x11],
  firstLane: [0xfd, 0x1b, 0],
  or: [0xfd, 0x50],
  relaxedMultiplyAdd: [0xfd, 0x85, 0x02],
};
const [I32, V128, NO_RESULT] = [0x7f, 0x7b, 0x40];

/** Two bytes of LEB128 are enough for every length here. */
const sized = (bytes: number[]) => [(bytes.length & 127) | 128, bytes.length >> 7, ...bytes];

/** A module whose `run(count, seed)` updates each of its sums `count` times. */
function peakModule(): Uint8Array<ArrayBuffer> {
  const [count, seed, factor] = [0, 1, 2];
  const sums = Array.from({ length: CHAINS }, (_, i) => factor + 1 + i);
  const code = [
    [1, CHAINS + 1, V128],
    [factor, ...sums].map((local) => [OP.get, seed, OP.i32Const, local, OP.i32Subtract, ...SIMD.splat, OP.set, local]),
    [OP.loop, NO_RESULT],
    sums.map((sum) => [OP.get, factor, OP.get, factor, OP.get, sum, ...SIMD.relaxedMultiplyAdd, OP.set, sum]),
    [OP.get, count, OP.i32Const, 1, OP.i32Subtract, OP.tee, count, OP.branchIf, 0, OP.end],
    [OP.get, factor, ...sums.flatMap((sum) => [OP.get, sum, ...SIMD.or]), ...SIMD.firstLane, OP.end],
  ].flat(2);
  const sections = {
    1: [1, 0x60, 2, I32, I32, 1, I32],
    3: [1, 0],
    7: [1, 3, ...new TextEncoder().encode("run"), 0, 0],
    10: [1, ...sized(code)],
  };
  return Uint8Array.from([
    0,
    97,
    115,
    109,
    1,
    0,
    0,
    0,
    ...Object.entries(sections).flatMap(([id, bytes]) => [Number(id), ...sized(bytes)]),
  ]);
}

/** In billions. */
export async function measurePeak(url: string): Promise<number> {
  // The package turns relaxed SIMD on in Node 20.
  await import(url);
  const { instance } = await WebAssembly.instantiate(peakModule());
  const run = instance.exports.run as (count: number, seed: number) => number;
  const [count, bitsOfOne] = [1e6, 0x3f800000];
  let best = Number.POSITIVE_INFINITY;
  for (let round = 0; round < 200; round++) {
    const start = performance.now();
    run(count, bitsOfOne);
    best = Math.min(best, performance.now() - start);
  }
  return (count * CHAINS * LANES) / best / 1e6;
}
