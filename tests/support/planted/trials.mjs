// From a seed, a network in one form, sound and with each kind of fault, and what a comparison must say of each.
// Everything that is expected comes from how the fault was made and from onnxruntime, and nothing from `compare`.
import assert from "node:assert/strict";
import { compare, decodeHalf, inputsForSecond, load } from "relayscope";
import { runInOnnxruntime } from "../onnxruntime.mjs";
import { chooser } from "../random-networks.mjs";
import { FAULTS, HIDDEN } from "./faults.mjs";
import { toDynamic, toFloat16, toQdq } from "./forms.mjs";
import { bytesOf, clamp, copyOf, LARGEST_HALF, largestOf, rangeOf, tensorOf } from "./graph.mjs";
import { NETWORKS, rebalanced } from "./networks.mjs";

const CALIBRATION_SAMPLES = 32;
const SPARE_SAMPLES = 8;
const DRAWS = 60;
// A fault counts if it moves its layer's result, in the Euclidean norm, by this share of the result and by this many
// times the sound form's own distance from the float network there. Otherwise another is drawn.
const LEAST_CHANGE = 0.01;
const LEAST_CHANGE_OVER_NOISE = 3;
// The input is not among the samples that calibrate, so some values lie outside their range. Another is drawn if cutting
// them off would change any tensor by more than this share, which would be a fault of its own.
const MOST_CLIPPED = 0.02;
// With the outputs alone, the rounding of every layer has added up. A fault counts there if it moves them by this share.
const LEAST_OUTPUT_CHANGE = { float32: 0.01, float16: 0.1, qdq: 0.5, dynamic: 0.5 };
// A sound form's output is at most so far from the float network's.
const MOST_SOUND_ERROR = 0.15;

export const WAYS = ["tensors", "models", "outputs"];

const FORMS = {
  float32: { options: () => ({}), convert: (network) => ({ ...copyOf(network), carriers: {} }) },
  float16: { options: (pick) => ({ keepTypes: pick(true, false) }), convert: toFloat16 },
  qdq: {
    options: (pick) => ({
      ...pick({ activations: "uint8" }, { activations: "int8" }, { activations: "int8", symmetric: true }),
      perChannel: pick(true, false),
    }),
    convert: toQdq,
  },
  dynamic: {
    options: (pick) => ({ weights: pick("int8", "uint8"), perChannel: pick(true, false) }),
    convert: toDynamic,
  },
};

/** So many consecutive seeds give every network in every form. */
export const SEEDS_IN_A_ROUND = Object.keys(NETWORKS).length * Object.keys(FORMS).length;

export function subjectOf(seed) {
  const networks = Object.keys(NETWORKS);
  const forms = Object.keys(FORMS);
  return { network: networks[seed % networks.length], form: forms[Math.floor(seed / networks.length) % forms.length] };
}

/** Each `stream` of a seed is independent, so that one case can be made without the others. */
function randomOf(seed, stream) {
  const mixed = Math.imul(seed + 1, 0x9e3779b9) ^ Math.imul(stream + 1, 0x85ebca6b);
  const { pick, between } = chooser(Math.imul(mixed ^ (mixed >>> 15), 0x7feb352d));
  const uniform = () => between(1, 2 ** 24) / 2 ** 24;
  return { pick, between, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) };
}

const numbersOf = (tensor) => (tensor.dtype === "float16" ? decodeHalf(tensor) : tensor.data);

function distance(tensor, reference) {
  const values = numbersOf(tensor);
  let squares = 0;
  let size = 0;
  for (const [index, value] of numbersOf(reference).entries()) {
    squares += (values[index] - value) ** 2;
    size += value ** 2;
  }
  return Math.sqrt(squares / size);
}

const inputsOf = (graph, sample) =>
  Object.fromEntries(
    Object.entries(sample).map(([name, input]) => [name, tensorOf({ ...input, ...graph.inputs[name] })]),
  );

function runAll(graph, bytes, samples) {
  const names = graph.nodes.flatMap(({ outputs }) => outputs);
  const inner = names.filter((name) => !graph.outputs.includes(name) && !name.startsWith(HIDDEN));
  const feeds = samples.map((sample) => inputsOf(graph, sample));
  return runInOnnxruntime(bytes, feeds, { inner, optimize: false });
}

/** The graph with its bytes, its inputs, and the tensors that onnxruntime computes. */
async function ran(graph, sample) {
  const bytes = bytesOf(graph);
  const [tensors] = await runAll(graph, bytes, [sample]);
  return { graph, bytes, inputs: inputsOf(graph, sample), tensors };
}

const carried = ({ graph, inputs, tensors }, name) => tensors[graph.carriers?.[name] ?? name] ?? inputs[name];

/** The range of each float tensor over some samples, and another `sample` that fits those ranges. */
async function calibrate(graph) {
  const samples = Array.from({ length: CALIBRATION_SAMPLES + SPARE_SAMPLES }, graph.sample);
  const results = await runAll(graph, bytesOf(graph), samples);
  const runs = results.map((tensors, index) => ({ ...inputsOf(graph, samples[index]), ...tensors }));
  const names = Object.keys(runs[0]).filter((name) => runs[0][name].dtype === "float32");
  const rangeOver = (name) => rangeOf(runs.slice(SPARE_SAMPLES).flatMap((run) => rangeOf(run[name].data)));
  const ranges = Object.fromEntries(names.map((name) => [name, rangeOver(name)]));
  const fits = (run, name) => {
    const data = run[name].data.map((value) => clamp(value, ...ranges[name]));
    return !(distance({ data }, run[name]) > MOST_CLIPPED);
  };
  return { ranges, sample: samples[runs.findIndex((run) => names.every((name) => fits(run, name)))] };
}

/** Nothing if the form has no place for that kind of fault, or none where it would count. */
async function plant(kind, { float, sound, sample }, random) {
  for (let draw = 0; draw < DRAWS; draw++) {
    const graph = copyOf(sound.graph);
    const candidates = FAULTS[kind](graph, random, sound.tensors);
    if (candidates.length === 0) return;
    const { node, sharers, layers = node.layers, what } = random.pick(...candidates)();
    const faulty = await ran(graph, sample);
    const shown = node.shows ?? float.graph.nodes.find(({ name }) => name === node.layers.at(-1)).outputs[0];
    const change = distance(carried(faulty, shown), carried(sound, shown));
    const noise = distance(carried(sound, shown), carried(float, shown));
    if (change < Math.max(LEAST_CHANGE, LEAST_CHANGE_OVER_NOISE * noise)) continue;
    const size = `${(100 * change).toFixed(1)}% beside ${(100 * noise).toFixed(2)}% of noise`;
    return {
      what: `${what} (${size})`,
      tensors: { ours: sound, theirs: faulty, layers: [node.name], worst: sharers?.map(({ name }) => name) },
      models: { ours: float, theirs: faulty, layers },
    };
  }
}

/** Grows one layer's result beyond float16, and shrinks the next weight to match. Only float32 is then sound. */
async function plantHalfOverflow({ float, sample, options }, { pick }) {
  const balance = pick(...float.graph.balances);
  const grown = float.graph.nodes.find(({ inputs }) => inputs.includes(balance.grown[0]));
  const excess = pick(1.1, 1.5, 3);
  const factor = (excess * LARGEST_HALF) / largestOf(float.tensors[grown.outputs[0]].data);
  const ours = await ran(rebalanced(float.graph, balance, factor), sample);
  const theirs = await ran(toFloat16(ours.graph, options), sample);
  const way = { ours, theirs, layers: [grown.name] };
  return { what: `${grown.name} reaches ${excess} times the largest float16`, tensors: way, models: way };
}

/**
 * The cases of a seed whose names, such as `7-convolutional-qdq-scale-models`, match `pattern`. Each is
 * `{ name, kind, way, what, ours, theirs, layers }`, where `layers` has those that may be blamed: none for a sound case.
 * If several layers share the fault, `worst` has those that may lead the ranking.
 *
 * - The way "tensors" holds our run of the sound form against every tensor of onnxruntime's run.
 * - "models" holds our run of the float network against our run of the form.
 * - "outputs" is like "tensors" with the outputs alone, and with onnxruntime's optimiser. It can only tell that there is
 *   a fault, not where.
 */
export async function* casesOf(seed, pattern = /./) {
  const { network, form } = subjectOf(seed);
  const nameOf = (kind, way) => [seed, network, form, kind, way].join("-");
  const waysOf = (kind) => WAYS.filter((way) => pattern.test(nameOf(kind, way)));
  const kinds = ["sound", ...Object.keys(FAULTS)];
  if (kinds.flatMap(waysOf).length === 0) return;

  const random = randomOf(seed, 0);
  const graph = NETWORKS[network](random);
  const options = FORMS[form].options(random.pick);
  const { ranges, sample } = form === "qdq" ? await calibrate(graph) : { sample: graph.sample() };
  const float = await ran(graph, sample);
  const sound = await ran(FORMS[form].convert(graph, options, ranges), sample);
  const subject = { float, sound, options, sample };

  for (const [stream, kind] of kinds.entries()) {
    if (waysOf(kind).length === 0) continue;
    const trial = await trialOf(kind, form, subject, randomOf(seed, 1 + stream));
    if (!trial) continue;
    const what = `${trial.what} ${JSON.stringify(options)}`;
    for (const way of waysOf(kind)) {
      const sides = way === "outputs" ? await outputsAlone(trial.tensors, form) : trial[way];
      if (sides) yield { name: nameOf(kind, way), kind, way, what, ...sides };
    }
  }
}

/** Nothing if a fault does not move the outputs enough to count. */
async function outputsAlone({ ours, theirs, layers }, form) {
  const [tensors] = await runInOnnxruntime(theirs.bytes, [theirs.inputs]);
  const sides = { ours, theirs: { ...theirs, tensors } };
  if (layers.length === 0) return { ...sides, layers };
  if (distance(tensors.output, ours.tensors.output) < LEAST_OUTPUT_CHANGE[form]) return;
  return { ...sides, layers: [ours.graph.nodes.at(-1).name] };
}

function trialOf(kind, form, subject, random) {
  if (kind === "overflow" && form === "float16") return plantHalfOverflow(subject, random);
  if (kind !== "sound") return plant(kind, subject, random);
  const { float, sound } = subject;
  const error = distance(sound.tensors.output, float.tensors.output);
  assert.ok(error < MOST_SOUND_ERROR, `the conversion has ruined the network: its output is off by ${error}`);
  return {
    what: `the output is ${(100 * error).toFixed(2)}% from the float network's`,
    tensors: { ours: sound, theirs: sound, layers: [] },
    models: { ours: float, theirs: sound, layers: [] },
  };
}

/** Compares the two sides of a case as a user would. `mistake` says what is wrong with the `result`, if anything. */
export async function judge({ way, ours, theirs, layers, worst = layers }, options) {
  const model = await load(ours.bytes);
  const trace = await model.run(ours.inputs);
  const second = way === "models" ? await load(theirs.bytes) : undefined;
  const other = await second?.run(inputsForSecond(model, trace, second).inputs);
  const result = await compare(trace, other ?? theirs.tensors, options);
  for (const owned of [model, trace, second, other]) owned?.dispose();
  return { result, mistake: mistakeIn(result, layers, worst) };
}

function mistakeIn({ first, ranking }, layers, worst) {
  if (layers.length === 0) return first === null ? undefined : `a false alarm at ${first}`;
  const expected = [...new Set(layers)].join(" or ");
  if (first === null) return `missed the fault at ${expected}`;
  if (!layers.includes(first)) return `the first difference is at ${first}, not at ${expected}`;
  if (!worst.includes(ranking[0])) return `the ranking begins with ${ranking[0]}, not with ${expected}`;
}
