// The task of "Reading Relay".
import { briefNumber } from "../../logic/numbers.js";
import { type Check, expectShape, isClose, runAnswer, wrong } from "./check.js";

type Matrix = number[][];

/** The first is the one in the figure. */
const trials: Matrix[] = [
  [
    [1, 2, 6],
    [9, 4, 2],
  ],
  [
    [-3, 8, 7],
    [0.5, -4, 11],
  ],
  [
    [5, -1, -7],
    [-2, -2, -8],
  ],
];

const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;
const lessRowMeans = (x: Matrix) => x.flatMap((row) => row.map((value) => value - mean(row)));
const lessColumnMeans = (x: Matrix) => x.flatMap((row) => row.map((value, j) => value - mean(x.map((one) => one[j]))));
const positive = (values: number[]) => values.map((value) => Math.max(value, 0));
const listed = (values: ArrayLike<number>) => Array.from(values, briefNumber).join(", ");

const aboveTheMean: Check = async (figure) => {
  for (const x of trials) {
    const { data } = expectShape((await runAnswer(figure, { inputs: { x } })).values.output, [2, 3]);
    const expected = positive(lessRowMeans(x));
    if (isClose(data, expected)) continue;
    if (isClose(data, lessColumnMeans(x)) || isClose(data, positive(lessColumnMeans(x))))
      wrong("That is still the mean of each column. The axis that you name is the one that is averaged away.");
    if (isClose(data, lessRowMeans(x))) wrong("The rows are centred, but the negative values are still there.");
    wrong(`For x = ${JSON.stringify(x)} your program gives ${listed(data)}, and should give ${listed(expected)}.`);
  }
  return "It also gives the right result for two inputs that you have not seen.";
};

export const readingChecks = { "above-the-mean": aboveTheMean };
