// The tasks of "Every tensor of LeNet".
import { digitTensor, sampleDigits } from "../../logic/digits.js";
import { briefNumber, countOf } from "../../logic/numbers.js";
import { type Check, type Floats, largestAt, percent, runAnswer, wrong } from "./check.js";

export const digitOf = (digit: number): Floats => digitTensor(sampleDigits[digit], [1, 1, 28, 28]);

const shareOfZeros = ({ data }: Floats) => data.filter((value) => value === 0).length / data.length;

const sparsest: Check = async (figure) => {
  const { nodes } = await figure.evaluate([], { until: [] });
  const names = nodes.filter(({ role }) => role === "node").map(({ name }) => name);
  const chosen = figure.selection ?? "";
  if (!names.includes(chosen)) wrong(`${chosen} is given to the network. Select a tensor that it computes.`);
  const { values } = await runAnswer(figure, {}, names);
  const share = shareOfZeros(values[chosen]);
  const sparser = names.filter((name) => shareOfZeros(values[name]) > share);
  if (sparser.length > 0) {
    const others = `${countOf(sparser.length, "tensor")} with more`;
    wrong(`${percent(share)} of ${chosen} is zero, and the network has ${others}. Which operator makes zeros?`);
  }
  return `${percent(share)} of ${chosen} is zero.`;
};

const [layer, channelSize, mostChannels, goal] = ["%6", 11 * 11, 3, 0.9];

function channelsOf({ data }: Floats): Float32Array[] {
  return Array.from({ length: data.length / channelSize }, (_, i) =>
    data.subarray(i * channelSize, (i + 1) * channelSize),
  );
}

const doubt: Check = async (figure) => {
  const { edited } = figure.state;
  const other = edited.find((name) => name !== layer);
  if (other) wrong(`Change only ${layer}: undo the change to ${other}, under the source.`);
  if (edited.length === 0) wrong(`Nothing is zeroed yet. Click one of the maps of ${layer}, and then Zero channel.`);
  const run = (edits: boolean) => runAnswer(figure, { inputs: { digit: digitOf(3) }, edits }, [layer, "%17", "output"]);
  const [{ values: before }, { values: after }] = await Promise.all([run(false), run(true)]);
  const original = channelsOf(before[layer]);
  const changed = channelsOf(after[layer]).filter((map, i) => map.some((value, j) => value !== original[i][j]));
  if (changed.some((map) => map.some(Boolean))) wrong("Zero whole channels, and put no other values in.");
  if (changed.length > mostChannels) wrong(`That is ${changed.length} channels. Do it with ${mostChannels} at most.`);
  const chances = after.output.data;
  if (!(chances[3] < goal)) {
    const [from, to] = [before, after].map((values) => briefNumber(values["%17"].data[3]));
    wrong(`It is still ${percent(chances[3])} sure. The score of 3, in %17, went from ${from} to ${to}.`);
  }
  const reading = largestAt(chances) === 3 ? "" : `, and reads it as ${largestAt(chances)}`;
  return `Without ${countOf(changed.length, "channel")} of the 16, it gives the 3 only ${percent(chances[3])}${reading}.`;
};

export const lenetChecks = { sparsest, doubt };
