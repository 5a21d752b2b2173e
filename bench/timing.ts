// What every measurement of two engines has in common.
import type { Tensor } from "relayscope";

export interface Measurement {
  ms: number;
  /** Some of the result, by which to tell that both engines computed the same. */
  sample: number[];
}

const SAMPLE_SIZE = 500;

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The end of a float32 tensor, which in a sequence depends on all that comes before. */
export const sampleOf = ({ data }: Tensor) => Array.from((data as Float32Array).subarray(-SAMPLE_SIZE));

/** The median, after warming up. */
export async function timeRuns(run: () => Promise<unknown>): Promise<number> {
  for (const end = performance.now() + 500; performance.now() < end; ) await run();
  const times: number[] = [];
  for (const end = performance.now() + 1000; times.length < 3 || performance.now() < end; ) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return median(times);
}
