// How the time to handle a program grows with its length.

/** Milliseconds to load, run, print and free a chain of each length. */
export async function measureChain(url: string, lengths: number[]): Promise<number[]> {
  const { init, load }: typeof import("relayscope") = await import(url);
  await init({ threads: 1 });
  const timeOnce = async (length: number) => {
    const lines = Array.from({ length }, (_, i) => `%${i + 1} = ${i % 2 ? `tanh(%${i})` : `add(%${i}, %x)`};`);
    const text = `def @main(%x: Tensor[(8), float32]) {\n%0 = abs(%x);\n${lines.join("\n")}\nabs(%${length})\n}`;
    const start = performance.now();
    const model = await load(text);
    (await model.run({}, { fill: 1 })).dispose();
    model.toText();
    model.dispose();
    return performance.now() - start;
  };
  const medians: number[] = [];
  await timeOnce(lengths[0]);
  for (const length of lengths) {
    const times = [await timeOnce(length), await timeOnce(length), await timeOnce(length)];
    medians.push(times.sort((a, b) => a - b)[1]);
  }
  return medians;
}
