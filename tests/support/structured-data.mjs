// Seeded tensors with the structure that real data has and random data lacks.
import { floats } from "./programs.mjs";

/** Each gives a function from an element's index to its value. `run` is the length of a stretch of like elements. */
const KINDS = {
  zeros: () => () => 0,
  constant: ({ pick }) => {
    const value = pick(0.1, 200.7, -3.3, 1e-12, 7e20);
    return () => value;
  },
  mask: ({ between }, run) => stretches(run, () => between(0, 1)),
  whole:
    ({ between }) =>
    () =>
      between(-9, 9),
  halves:
    ({ between }) =>
    () =>
      between(-9, 9) / 2,
  /** Positive in some stretches and zero in the others, like a padded batch or what follows a ReLU. */
  patches: ({ between }, run) => {
    const present = stretches(run, () => between(0, 2) === 0);
    return (i) => (present(i) ? between(1, 1e6) / 3e5 : 0);
  },
  noise:
    ({ between }) =>
    () =>
      between(-1e6, 1e6) / 7e5,
  huge: (choose, _run, size) => {
    const place = choose.between(0, size - 1);
    const value = choose.pick(3e3, 1e5, -1e7, 1e14, 1e30);
    const noise = KINDS.noise(choose);
    return (i) => (i === place ? value : noise());
  },
  offset: (choose) => {
    const offset = choose.pick(100, -1e4, 1e6);
    const noise = KINDS.noise(choose);
    return () => offset + noise();
  },
  /** Sums of these depend on their order, even in double precision. */
  cancelling:
    ({ pick }) =>
    () =>
      pick(2 ** 70, -(2 ** 70), 1, 0.3),
};

function stretches(run, draw) {
  const drawn = [];
  return (i) => (drawn[Math.floor(i / run)] ??= draw());
}

export function structured(kind, shape, choose) {
  const size = shape.reduce((product, extent) => product * extent, 1);
  const valueAt = KINDS[kind](choose, choose.pick(1, 1, 5, shape.at(-1), 4 * shape.at(-1)), size);
  return floats(
    shape,
    Array.from({ length: size }, (_, i) => valueAt(i)),
  );
}
