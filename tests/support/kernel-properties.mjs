// What the property tests of the SIMD kernels share.
import fc from "fast-check";
import { load } from "relayscope";
import { chooser } from "./random-networks.mjs";

const ROUNDS = Number(process.env.RELAYSCOPE_ROUNDS ?? 150);
export const BUILDS = [
  { simd: "strict", threads: 1 },
  { simd: "relaxed", threads: 1 },
  { simd: "relaxed", threads: 2 },
].filter(({ simd, threads }) => !process.env.RELAYSCOPE_BUILD || process.env.RELAYSCOPE_BUILD === `${simd}-${threads}`);

/** Checks a property of programs made from seeds, and shows the program for which it fails. */
export function forPrograms(makeText, check) {
  const property = fc.asyncProperty(fc.noShrink(fc.noBias(fc.nat())), async (seed) => {
    const text = makeText(seed);
    const loaded = await load(text);
    const model = loaded.fill(seed, { except: "p0" });
    const owned = [loaded, model];
    const run = async (options, inputs = {}) =>
      owned[owned.push(await model.run(inputs, { fill: seed, ...options })) - 1];
    try {
      await check(run, chooser(seed), model);
    } catch (cause) {
      throw new Error(`${cause.message}\n${text}`, { cause });
    } finally {
      for (const each of owned) each.dispose();
    }
  });
  return fc.assert(property, { seed: 1, numRuns: ROUNDS, includeErrorInReport: true });
}
