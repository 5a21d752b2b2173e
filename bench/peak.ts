// The limits of one thread of this engine: how fast it multiplies and adds, and how fast it reads memory.

const CHAINS = 12;
const LANES = 4;
/** Many times the largest caches. */
const BUFFER_BYTES = 720 << 20;
const PAGE_BYTES = 1 << 16;
const LINE_BYTES = 64;

const OP = {
  loop: 0x03,
  end: 0x0b,
  branchIf: 0x0d,
  get: 0x20,
  set: 0x21,
  tee: 0x22,
  i32Const: 0x41,
  i32Add: 0x6a,
  i32Subtract: 0x6b,
};
const SIMD = {
  load: [0xfd, 0x00, 4],
  splat: [0xfd, 0x11],
  firstLane: [0xfd, 0x1b, 0],
  or: [0xfd, 0x50],
  relaxedMultiplyAdd: [0xfd, 0x85, 0x02],
};
const [I32, V128, NO_RESULT] = [0x7f, 0x7b, 0x40];

/** LEB128, always of five bytes, which serves for signed and unsigned numbers. */
const number = (value: number) => [...[0, 7, 14, 21].map((shift) => ((value >> shift) & 127) | 128), value >> 28];
const sized = (bytes: number[]) => [...number(bytes.length), ...bytes];
const name = (text: string) => sized([...new TextEncoder().encode(text)]);

/** Makes a function of two integers from its locals and instructions. It may use `memory`. */
async function compile(code: number[], memory = new WebAssembly.Memory({ initial: 0 })) {
  const sections = {
    1: [1, 0x60, 2, I32, I32, 1, I32],
    2: [1, ...name("host"), ...name("memory"), 2, 0, 0],
    3: [1, 0],
    7: [1, ...name("run"), 0, 0],
    10: [1, ...sized(code)],
  };
  const header = [0, 97, 115, 109, 1, 0, 0, 0];
  const bytes = [...header, ...Object.entries(sections).flatMap(([id, section]) => [Number(id), ...sized(section)])];
  const { instance } = await WebAssembly.instantiate(Uint8Array.from(bytes), { host: { memory } });
  return instance.exports.run as (first: number, second: number) => number;
}

function leastTime(rounds: number, work: () => void): number {
  let best = Number.POSITIVE_INFINITY;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    work();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

/** Given `count` and `seed`, it updates each of its independent sums `count` times, on registers alone. */
function multiplyAddLoop(): number[] {
  const [count, seed, factor] = [0, 1, 2];
  const sums = Array.from({ length: CHAINS }, (_, i) => factor + 1 + i);
  return [
    [1, CHAINS + 1, V128],
    [factor, ...sums].map((local) => [OP.get, seed, OP.i32Const, local, OP.i32Subtract, ...SIMD.splat, OP.set, local]),
    [OP.loop, NO_RESULT],
    sums.map((sum) => [OP.get, factor, OP.get, factor, OP.get, sum, ...SIMD.relaxedMultiplyAdd, OP.set, sum]),
    [OP.get, count, OP.i32Const, 1, OP.i32Subtract, OP.tee, count, OP.branchIf, 0, OP.end],
    [OP.get, factor, ...sums.flatMap((sum) => [OP.get, sum, ...SIMD.or]), ...SIMD.firstLane, OP.end],
  ].flat(2);
}

/** Given a length and 0, it reads that many bytes from each of `streams` parts of the buffer, a cache line of each in turn. */
function readLoop(streams: number): number[] {
  const [left, address] = [0, 1];
  const sums = [2, 3, 4, 5];
  const starts = Array.from({ length: streams }, (_, stream) => (stream * BUFFER_BYTES) / streams);
  const read = (sum: number, offset: number) => [
    OP.get,
    address,
    ...SIMD.load,
    ...number(offset),
    OP.get,
    sum,
    ...SIMD.or,
    OP.set,
    sum,
  ];
  return [
    [1, sums.length, V128, OP.loop, NO_RESULT],
    starts.flatMap((start) => sums.map((sum, lane) => read(sum, start + 16 * lane))),
    [OP.get, address, OP.i32Const, ...number(LINE_BYTES), OP.i32Add, OP.set, address],
    [OP.get, left, OP.i32Const, ...number(LINE_BYTES), OP.i32Subtract, OP.tee, left, OP.branchIf, 0, OP.end],
    [OP.get, sums[0], ...sums.flatMap((sum) => [OP.get, sum, ...SIMD.or]), ...SIMD.firstLane, OP.end],
  ].flat(2);
}

/** In billions of multiply-adds a second. */
export async function measurePeak(url: string): Promise<number> {
  // The package turns relaxed SIMD on in Node 20.
  await import(url);
  const run = await compile(multiplyAddLoop());
  const [count, bitsOfOne] = [1e6, 0x3f800000];
  return (count * CHAINS * LANES) / leastTime(200, () => run(count, bitsOfOne)) / 1e6;
}

/** In GB a second. Processors fetch further ahead when several places are read at once, so this is the best of a few ways. */
export async function measureBandwidth(): Promise<number> {
  const memory = new WebAssembly.Memory({ initial: BUFFER_BYTES / PAGE_BYTES });
  // Pages that were never written are all one page.
  new Uint8Array(memory.buffer).fill(1);
  let best = Number.POSITIVE_INFINITY;
  for (const streams of [1, 2, 4, 8]) {
    const run = await compile(readLoop(streams), memory);
    best = Math.min(
      best,
      leastTime(5, () => run(BUFFER_BYTES / streams, 0)),
    );
  }
  return BUFFER_BYTES / best / 1e6;
}
