// The results of the analyses in words, the same for the page and the command.

import type { Unworded, UnwordedElement, UnwordedSwallowing } from "./native.js";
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

const MOST_LISTED = 3;

const PURPOSES = { mask: "is a mask", bound: "is a bound", unused: "has no effect on the outputs" };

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
  const { subject, op, round, field, inside, index, value, count, size, cause, operands, usedBy } = element;
  const tensor = field === null || subject.name === null ? subject.title : `${subject.name}.${field}`;
  const operandTexts = operands.map((operand) =>
    operand.name === null
      ? numberText(operand.value)
      : `${elementText(operand.name, operand.index)} = ${numberText(operand.value)}${operand.layer ? ` (in ${operand.layer})` : ""}`,
  );
  const from = operandTexts.join(" and ");
  const place = `${index.length > 0 ? ` at ${elementText("", index)}` : ""}${field === null ? "" : ` of its output ${field}`}`;
  const [what, how] =
    subject.layer === null
      ? [`${elementText(tensor, index)} is ${numberText(value)}`, op && `, in ${op}${from && ` of ${from}`}`]
      : [
          `${subject.title} ${inside ? `has ${numberText(value)} inside it` : `is ${numberText(value)}${place}`}`,
          from && `, from ${from}`,
        ];
  const parts = [
    what,
    round === null ? "" : ` in round ${round}`,
    REASONS[cause] && `: ${REASONS[cause]}`,
    how,
    usedBy === null || inside ? "" : `, which ${usedBy} takes on`,
    count > 1 && !inside ? `. So are ${shareText(count, size)}` : "",
  ];
  return `${parts.join("")}.`;
}

function wrongText({ index, value, expected }: api.WrongElement): string {
  const place = index.length > 0 ? ` at ${elementText("", index)}` : "";
  return `${numberText(value)}${place}${expected === null ? "" : ` where it should be ${numberText(expected)}`}`;
}

function outputText({ name, count, size, element }: api.DependentOutput): string {
  const output = name === "output" ? "The output" : `The output ${name}`;
  if (count === null || element === null)
    return `${output} depends on it in a way that cannot be followed, such as through a branch or a shape.`;
  return `${output} depends on it${size > 1 ? ` in ${shareText(count, size)}` : ""}, and is ${wrongText(element)}.`;
}

export function describeSwallowing({ subject, round, element, outputs }: UnwordedSwallowing): string {
  const where = `${subject.title}${subject.layer === null ? ` (${subject.op})` : ""}${round === null ? "" : ` in round ${round}`}`;
  const kind = element?.expected === null ? "an ordinary" : "a wrong finite";
  const sentences = [
    `It turns into ${element ? kind : "a finite"} number in ${where}${element ? `, which is ${wrongText(element)}` : ""}.`,
    ...outputs.slice(0, MOST_LISTED).map(outputText),
  ];
  const others = outputs.slice(MOST_LISTED).map(({ name }) => name);
  if (others.length > 0) sentences.push(`So do ${others.length} more outputs, from ${others[0]} on.`);
  return sentences.join(" ");
}

/** What to change, for the element where the fault begins. */
function adviceFor({ name, layer, op, cause, dtype, inside }: api.NonFiniteElement, swallower: string): string {
  const origin = layer ?? name ?? "the literal";
  if (cause === "overflow") {
    const layers = origin === swallower ? origin : `the layers from ${origin} to ${swallower}`;
    const wider = dtype === "float16" ? "float32" : "float64";
    if (dtype === "float64") return `Scale the operands of ${origin} down.`;
    return `Compute ${layers} in ${wider}, or scale the operands of ${origin} down to fit ${dtype}.`;
  }
  if (op === null || (inside && cause === "constant")) return `Put a finite value in its place in ${origin}.`;
  return `Keep the operands of ${origin} from such values, as an epsilon or a clip does, or discard the element with a where before ${swallower}.`;
}

export function summarise(explanation: Omit<api.NonFiniteExplanation, "summary">): string {
  const { message, value, origins, harmless, benign, swallowed } = explanation;
  const notes = harmless
    .slice(0, MOST_LISTED)
    .map(({ name, purpose, endsAt }) => `The infinity in ${name} ${PURPOSES[purpose]}, and ends at ${endsAt}.`);
  if (harmless.length > notes.length) notes.push(`${harmless.length - notes.length} more are as harmless.`);
  if (benign) {
    const verdict = "The outputs are finite, and depend on no NaN or infinity.";
    return [verdict, ...(Number.isNaN(value) ? [message] : []), ...notes].join(" ");
  }
  const causes = origins.map((origin) => `The infinity begins where ${origin.message}`);
  if (!swallowed) return [message, ...causes, ...notes].join(" ");
  const root = origins.find(({ cause }) => cause === "overflow") ?? explanation;
  return [message, ...causes, swallowed.message, adviceFor(root, swallowed.layer ?? swallowed.name)].join(" ");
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
