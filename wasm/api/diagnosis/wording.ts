// The results of the analyses in words, the same for the page and the command.

import type { Unworded, UnwordedElement } from "./native.js";
import type * as api from "./types.js";

const REASONS: Record<api.NonFiniteCause, string> = {
  input: "a bad input",
  weight: "a bad weight",
  constant: "a constant of the program",
  mask: "a mask",
  set: "a value that was set",
  "negative-variance": "a negative variance",
  "zero-variance": "a variance of zero, with no epsilon",
  "negative-root": "a root of a negative number",
  "log-of-zero": "the logarithm of zero",
  "log-of-negative": "the logarithm of a negative number",
  "zero-by-zero": "zero divided by zero",
  "division-by-zero": "a division by zero",
  "infinity-minus-infinity": "infinity minus infinity",
  "zero-times-infinity": "zero times infinity",
  "infinity-by-infinity": "infinity divided by infinity",
  "all-masked": "a softmax over a row that is all masked",
  "out-of-domain": "an operand outside the function's domain",
  overflow: "an overflow",
  empty: "a reduction over no elements",
  unknown: "",
};

const PURPOSES = { mask: "a mask", bound: "a bound", unused: "never used" };

function numberText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value < 0 ? "-inf" : "inf";
  const short = Number(value.toPrecision(6));
  return Math.abs(short) >= 1e7 ? short.toExponential() : String(short);
}

function elementText(name: string, index: number[]): string {
  return index.length > 0 ? `${name}[${index.join(", ")}]` : name;
}

function shareText(count: number, size: number): string {
  return `${count} of ${size} values (${Number(((100 * count) / size).toPrecision(2))}%)`;
}

export function describeElement(element: UnwordedElement): string {
  const { subject, op, round, field, index, value, count, size, cause, operands, usedBy } = element;
  const tensor = field === null || subject.name === null ? subject.title : `${subject.name}.${field}`;
  const operandTexts = operands.map((operand) =>
    operand.name === null
      ? numberText(operand.value)
      : `${elementText(operand.name, operand.index)} = ${numberText(operand.value)}`,
  );
  const from = operandTexts.join(" and ");
  const place = `${index.length > 0 ? ` at ${elementText("", index)}` : ""}${field === null ? "" : ` of its output ${field}`}`;
  const [what, how] =
    subject.layer === null
      ? [`${elementText(tensor, index)} is ${numberText(value)}`, op && `, in ${op}${from && ` of ${from}`}`]
      : [`${subject.title} is ${numberText(value)}${place}`, from && `, from ${from}`];
  const parts = [
    what,
    round === null ? "" : ` in round ${round}`,
    REASONS[cause] && `: ${REASONS[cause]}`,
    how,
    usedBy === null ? "" : `, which ${usedBy} takes on`,
    count > 1 ? `. So are ${shareText(count, size)}` : "",
  ];
  return `${parts.join("")}.`;
}

export function summarise(explanation: Omit<api.NonFiniteExplanation, "summary">): string {
  const { message, origins, harmless, benign, reachesOutput } = explanation;
  const notes = harmless
    .slice(0, 3)
    .map(({ name, purpose, endsAt }) => `The infinity in ${name} is ${PURPOSES[purpose]}, and ends at ${endsAt}.`);
  if (harmless.length > notes.length) notes.push(`${harmless.length - notes.length} more are as harmless.`);
  if (benign) return ["There is no NaN, and the outputs are finite.", ...notes].join(" ");
  const causes = origins.map((origin) => `The infinity begins where ${origin.message}`);
  return [message, ...causes, ...(reachesOutput ? [] : ["The outputs are finite all the same."]), ...notes].join(" ");
}

export function describeDead({ subject, axis, channels, total }: Unworded<api.DeadChannels>): string {
  const listed = `${channels.slice(0, 8).join(", ")}${channels.length > 8 ? " and more" : ""}`;
  return `${subject.title} is zero throughout ${channels.length} of its ${total} channels on axis ${axis}: ${listed}.`;
}

export function describeSaturation({ subject, dtype, low, high, size }: Unworded<api.Saturation>): string {
  return `${subject.title} has ${shareText(low + high, size)} at the ends of ${dtype}: ${low} low and ${high} high.`;
}

export function describeOverflow({ subject, count, size, largest, index }: Unworded<api.HalfOverflow>): string {
  if (size === 1) return `${subject.title} is ${numberText(largest)}, which is beyond float16.`;
  return `${subject.title} has ${shareText(count, size)} beyond float16, up to ${numberText(largest)}${index.length > 0 ? ` at ${elementText("", index)}` : ""}.`;
}
