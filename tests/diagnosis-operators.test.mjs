// The analyses on every recorded operator. Each call is cut out alone, and bad values are planted in its operands. What
// should be found is known from where they were planted, from scanning the results here, and from IEEE 754.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { load, RelayScopeError } from "relayscope";
import { assertMatches, decodeTensor, numbersOf } from "./support/recorded.mjs";

const folder = new URL("cases/", import.meta.url);
/** Finite as float32, though its square is not. */
const HUGE = 2 ** 100;

const TESTS = /^is(nan|inf|finite)$/;
const MASKS_AND_BOUNDS = /softmax|max_pool|^(max|min)(imum)?$|exp$|dilation|roi_pool|annotation.simulated/;
/** They could change at some other number. */
const UNSURE = /^(not_)?equal$|suppression|valid_counts|multibox_transform|proposal/;
const SUMS = /conv|dense|matmul|einsum/;
const NORMS = /batch_norm|layer_norm|instance_norm|group_norm/;
/** Their formulas have several steps that could be the cause. */
const COMPOUND = /^(vision|random)\.|simulated|correlation|dft|stft|loss|cross_entropy|sparse_add|weight_transform$/;

// For each kind of fault, the first row that matches an operator has the causes that it may have. An operator with no row
// must not have that fault at all.
const CAUSES = {
  "a NaN from one infinity": [
    [/without_weight_transform/, "unknown"],
    [/dft|stft|correlation|weight_transform/, "zero-times-infinity"],
    // A neighbour has the weight zero, or the place to sample is infinite.
    [/resize|sampl/, "zero-times-infinity", "out-of-domain", "unknown"],
    [/roi_/, "zero-times-infinity", "unknown"],
    [COMPOUND, "unknown"],
    [/^log(2|10)?$/, "log-of-negative"],
    [/sqrt/, "negative-root"],
    [/batch_norm/, "negative-variance"],
    [/^a?(sin|cos|tan)h?$|mod$/, "out-of-domain"],
    [/lrn|l2_normalize/, "infinity-by-infinity"],
    [/softmax|_norm$/, "infinity-minus-infinity"],
    // A weight meets the zeros of the padding, or a zero among the data.
    [/conv|einsum|dequantize/, "zero-times-infinity"],
  ],
  "a NaN from two infinities": [
    [/simulated/, "unknown"],
    [COMPOUND, "infinity-minus-infinity"],
    [/divide/, "infinity-by-infinity"],
    [/add$|sum|mean|avg_pool|dilation|scatter|resize|sampl/, "infinity-minus-infinity"],
    [SUMS, "infinity-minus-infinity"],
    [NORMS, "infinity-minus-infinity"],
  ],
  "a zero": [
    [COMPOUND, "out-of-domain"],
    [/^log(2|10)?$/, "log-of-zero"],
    [/divide|mod$|rsqrt/, "division-by-zero"],
    [/acosh/, "out-of-domain"],
  ],
  "a negative number": [
    [COMPOUND, "out-of-domain"],
    [/^log(2|10)?$/, "log-of-negative"],
    [/sqrt|power/, "negative-root"],
    [/batch_norm/, "negative-variance"],
    [/^a(sin|cos|cosh|tanh)$/, "out-of-domain"],
  ],
  "huge numbers": [
    // Its exponential may be beyond float64 too.
    [/multibox/, "overflow", "unknown"],
    [COMPOUND, "overflow"],
    [/^a(sin|cos|tanh)$/, "out-of-domain"],
    [/exp$|sinh|cosh|power|multiply|prod|variance|scatter|batch_norm/, "overflow"],
    [SUMS, "overflow"],
  ],
};

function assertCause(fault, op, { found, label }) {
  const causes = CAUSES[fault].find(([pattern]) => pattern.test(op))?.slice(1) ?? [];
  assert.ok(causes.includes(found.cause), `${label}: ${found.cause}, in ${found.message}`);
}

const isFloat = ({ dtype }) => dtype.includes("float");
const isInfinite = (value) => Math.abs(value) === Infinity;
const positionOf = (shape, index) => index.reduce((offset, place, axis) => offset * shape[axis] + place, 0);
const indexOf = (shape, position) =>
  shape.map((extent, axis) => Math.floor(position / shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % extent);
const includes = (elements, wanted) => elements.some((element) => isDeepStrictEqual(element, wanted));
const elementOf = ({ name, index, value }) => ({ name, index, value });

/** The first element of the outputs that passes the test, and how many of its tensor do. */
function firstIn(outputs, passes) {
  for (const [output, tensor] of outputs.entries()) {
    const numbers = isFloat(tensor) ? numbersOf(tensor) : [];
    const position = numbers.findIndex(passes);
    if (position < 0) continue;
    const index = indexOf(tensor.shape, position);
    return {
      output,
      position,
      index,
      value: numbers[position],
      count: numbers.filter(passes).length,
      size: numbers.length,
    };
  }
  return undefined;
}

/** One call alone, with the operands that it had. */
class Subject {
  constructor(op, model, inputs) {
    Object.assign(this, { op, model, inputs });
    this.node = model.nodes.at(-1).name;
  }

  /** The first, middle and last element of each float32 operand. */
  get places() {
    return Object.entries(this.inputs).flatMap(([name, { dtype, shape, data }]) => {
      const positions = dtype === "float32" && data.length > 0 ? [0, data.length >> 1, data.length - 1] : [];
      return [...new Set(positions)].map((position) => ({ name, index: indexOf(shape, position) }));
    });
  }

  /** Undefined if the operator refuses the values, as it does for a scale or a size. */
  async runWith(...planted) {
    const inputs = { ...this.inputs };
    for (const { name, index, value } of planted) {
      const tensor = inputs[name];
      inputs[name] = { ...tensor, data: tensor.data.with(positionOf(tensor.shape, index), value) };
    }
    let trace;
    try {
      trace = await this.model.run(inputs, { keep: [] });
    } catch (error) {
      if (!(error instanceof RelayScopeError) || planted.length === 0) throw error;
      return undefined;
    }
    const { outputs } = trace;
    const worst = firstIn(outputs, Number.isNaN) ?? firstIn(outputs, isInfinite);
    const label = `${this.op} with ${planted.map(({ name, index, value }) => `${name}[${index}] = ${value}`)}`;
    const [first, found, { float16 }] = [trace.firstNonFinite(), trace.explainNonFinite(), trace.health()];
    trace.dispose();
    return { inputs, outputs, worst, label, first, found, float16 };
  }

  /** The explanation is of the call's first bad element, and each operand that it quotes has that value there. */
  assertMadeHere({ inputs, outputs, worst, found, label }) {
    const { name, op, field, index, value, count, size } = found;
    const { output, position: _, ...element } = worst;
    assert.deepEqual(
      { name, op, output: field ?? 0, index, value, count, size },
      { name: this.node, op: this.op, output, ...element },
      label,
    );
    assert.equal(field === null, outputs.length === 1 && !this.model.nodes.at(-1).type.startsWith("("), label);
    for (const operand of found.operands.filter(({ name }) => name !== null)) {
      const tensor = inputs[operand.name];
      assert.equal(operand.value, Number(numbersOf(tensor)[positionOf(tensor.shape, operand.index)]), label);
    }
  }
}

/** What a run gave at the place where another gave its first bad element. */
function valueLike(run, { outputs, worst }) {
  const tensor = run.outputs[worst.output];
  return `${tensor.shape}` === `${outputs[worst.output].shape}` ? numbersOf(tensor)[worst.position] : 0;
}

/** Finite outputs that change with the number in that place depend on it, unless it is a mask or a bound there. */
async function checkVerdict(subject, planted, { outputs, found, label }) {
  let moves = false;
  for (const value of [-1e9, -0.7, 0.7, 1e9]) {
    const other = await subject.runWith({ ...planted, value });
    const plain = (tensors) => tensors?.map((tensor) => Array.from(numbersOf(tensor), (number) => Number(number) + 0));
    moves ||= !isDeepStrictEqual(plain(other?.outputs), plain(outputs));
  }
  const isMeant = TESTS.test(subject.op) || (isInfinite(planted.value) && MASKS_AND_BOUNDS.test(subject.op));
  if (!isMeant) assert.equal(found.benign, !moves && !UNSURE.test(subject.op), `${label}: ${found.summary}`);
}

async function checkOne(subject, planted) {
  const run = await subject.runWith(planted);
  if (!run) return;
  const { worst, found, label } = run;
  assert.equal(run.first, planted.name, label);
  assert.equal(found.reachesOutput, worst !== undefined, label);
  if (Number.isNaN(planted.value) || !Number.isNaN(worst?.value)) {
    assert.deepEqual(elementOf(found), planted, label);
    assert.deepEqual([found.op, found.count, found.usedBy], [null, 1, found.benign ? null : subject.node], label);
    if (worst) assert.equal(found.benign, false, label);
    else await checkVerdict(subject, planted, run);
    return;
  }
  subject.assertMadeHere(run);
  assert.deepEqual(found.operands.filter(({ value }) => isInfinite(value)).slice(0, 1), [planted], label);
  assert.deepEqual(found.origins.map(elementOf), [planted], label);
  assertCause("a NaN from one infinity", subject.op, run);
}

/** Of two infinities, the explanation names the one that would have done the same alone, or both if neither would. */
async function checkTwo(subject, pair) {
  const run = await subject.runWith(...pair);
  const alone = [await subject.runWith(pair[0]), await subject.runWith(pair[1])];
  if (!run?.worst || alone.includes(undefined)) return;
  const { worst, found, label } = run;
  const values = alone.map((one) => valueLike(one, run));
  const sufficient = pair.filter((_, i) => Object.is(values[i], worst.value));
  const named = (Number.isNaN(worst.value) ? found.origins : [found]).map(elementOf);
  if (Number.isNaN(worst.value)) subject.assertMadeHere(run);
  if (sufficient.length === 0 && Number.isNaN(worst.value)) {
    assert.deepEqual(
      found.operands.filter(({ value }) => isInfinite(value)),
      pair,
      label,
    );
    assertCause("a NaN from two infinities", subject.op, run);
  } else {
    const isAlone = sufficient.length === 1 && values.some(Number.isFinite);
    // An elementwise call quotes all its operands, and a deformable convolution reads elsewhere without its offset.
    const mayNameBoth = /mod$|simulated_quantize|deformable/.test(subject.op);
    const isExpected = (one) => includes(isAlone ? sufficient : pair, one);
    assert.ok(
      mayNameBoth ? named.some(isExpected) : named.length > 0 && named.every(isExpected),
      `${label}: ${found.summary}`,
    );
  }
}

/** Whatever is not finite was made by the call, and the planted values that it needed are quoted. */
async function checkFinite(subject, fault, planted) {
  const run = await subject.runWith(...planted);
  if (!run) return;
  const { worst, found, label } = run;
  assert.equal(run.first, worst ? subject.node : null, label);
  if (!worst) return assert.equal(found, null, label);
  subject.assertMadeHere(run);
  assert.deepEqual([found.origins, found.benign], [[], false], label);
  assertCause(fault, subject.op, run);
  if (found.cause !== "overflow") return;
  const needed = [];
  for (const one of planted) {
    const without = await subject.runWith(...planted.filter((other) => other !== one));
    if (without && Number.isFinite(valueLike(without, run))) needed.push(one);
  }
  // Of two in one operand, the overflow happens at the later.
  const last = needed.filter((one, i) => needed[i + 1]?.name !== one.name);
  for (const one of last) assert.ok(includes(found.operands, one), `${label}: ${found.message}`);
}

/** A scan of the operands and results gives the same values beyond float16 as the health check. */
async function checkRange(subject, place) {
  const run = await subject.runWith({ ...place, value: -7e4 });
  if (!run || run.outputs.length > 1 || run.worst) return;
  const isLarge = (value) => Math.abs(value) >= 65520;
  const expected = [...Object.entries(run.inputs), [subject.node, run.outputs[0]]].flatMap(([name, tensor]) => {
    const large = isFloat(tensor) ? numbersOf(tensor).filter(isLarge) : [];
    const largest = large.reduce((most, value) => (Math.abs(value) > Math.abs(most) ? value : most), 0);
    const { index, size } = firstIn([tensor], (value) => value === largest) ?? {};
    return large.length > 0
      ? [{ name, count: large.length, size, largest, index, inherited: name === subject.node }]
      : [];
  });
  const listed = run.float16.filter(({ name }) => name !== subject.node).length === run.float16.length;
  // An operator that gives its operand back makes no tensor of its own.
  const isPassedOn = listed && isDeepStrictEqual(run.outputs[0], run.inputs[place.name]);
  assert.deepEqual(
    run.float16.map(({ message: _, ...entry }) => entry),
    isPassedOn ? expected.slice(0, -1) : expected,
    run.label,
  );
}

async function checkCall(subject) {
  const { places } = subject;
  const base = await subject.runWith();
  if (base.worst || firstIn(Object.values(subject.inputs), (value) => !Number.isFinite(value))) return;
  for (const [i, place] of places.entries()) {
    for (const value of [Number.NaN, Infinity, -Infinity]) await checkOne(subject, { ...place, value });
    await checkFinite(subject, "a zero", [{ ...place, value: 0 }]);
    await checkFinite(subject, "a negative number", [{ ...place, value: -2 }]);
    await checkFinite(subject, "huge numbers", [{ ...place, value: HUGE }]);
    await checkRange(subject, place);
    for (const other of places.slice(i + 1)) {
      await checkTwo(subject, [
        { ...place, value: Infinity },
        { ...other, value: -Infinity },
      ]);
      await checkFinite(subject, "huge numbers", [
        { ...place, value: HUGE },
        { ...other, value: HUGE },
      ]);
    }
  }
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl"))) {
  test(file, async () => {
    for (const line of readFileSync(new URL(file, folder), "utf8").split("\n").filter(Boolean)) {
      const recorded = JSON.parse(line);
      if (recorded.error) continue;
      const model = await load(recorded.text);
      const inputs = Object.fromEntries(Object.entries(recorded.inputs).map(([key, one]) => [key, decodeTensor(one)]));
      const trace = await model.run(inputs, { keep: [] });
      const whole = trace.reproducer(model.nodes.length - 1);
      const { outputs } = await (await load(whole.text)).run(whole.inputs);
      for (const [i, expected] of recorded.outputs.entries()) {
        assertMatches(outputs[i], decodeTensor(expected), recorded, recorded.name);
      }
      for (const { name, op } of model.nodes.filter(({ op }) => op !== "tuple" && op !== "field")) {
        const cut = trace.reproducer(name);
        await checkCall(new Subject(op, await load(cut.text), cut.inputs));
      }
    }
  });
}
