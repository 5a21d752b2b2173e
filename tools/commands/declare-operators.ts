// node tools/bootstrap.mjs declare-operators [--check]: rewrites the types of the builder's operators from the last build.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import type { OperatorInfo } from "relayscope";
import { ToolError } from "../lib/process.js";

type AttributeInfo = OperatorInfo["attributes"][number];

const FILE = "wasm/api/builder/operators.ts";
const HEAD = `// Generated from the registry by: node tools/bootstrap.mjs declare-operators

import type { DType } from "../types.js";
import type { CallExpr, Operand } from "./expr.js";
import type { Attribute } from "./types.js";

type Int = number | bigint;
/** A lone item is a list of one. */
type List<T> = T | readonly (T | null)[];
/** \`null\` is Relay's \`None\`. */
type Attrs<T> = { readonly [K in keyof T]: T[K] | null };

/** An attribute that is left out means what it means in Relay text. */
`;

const TYPES: Record<string, string> = {
  bool: "boolean",
  int: "Int",
  float: "number",
  string: "string",
  dtype: 'DType | ""',
  any: "Attribute",
};

/** The registry only counts operands. The first pattern that fits an operator names them. */
const OPERAND_NAMES: [RegExp, string][] = [
  [/^qnn\.(add|subtract|mul)$/, "lhs rhs lhsScale lhsZeroPoint rhsScale rhsZeroPoint outputScale outputZeroPoint"],
  [/^qnn\..*(conv2d|dense|matmul)/, "data weight inputZeroPoint weightZeroPoint inputScale weightScale"],
  [/^qnn\.simulated/, "data dtypeCode scale zeroPoint"],
  [/^qnn\.(de)?quantize$/, "data scale zeroPoint"],
  [/^qnn\./, "data inputScale inputZeroPoint outputScale outputZeroPoint"],
  [/^nn\.deformable/, "data offset weight"],
  [/^nn\.(contrib_)?(depthwise_)?(conv\dd(?!_backward)|dense)/, "data weight"],
  [/^nn\..*_norm$/, "data gamma beta movingMean movingVariance"],
  [/^nn\.bias_add$/, "data bias"],
  [/^nn\.prelu$/, "data alpha"],
  [/^nn\.pad$/, "data padValue"],
  [/^(take|gather|gather_nd|scatter_\w+)$/, "data indices updates"],
  [/^(concatenate|stack|einsum|meshgrid|adv_index)$/, "tensors"],
  [/^where$/, "condition whenTrue whenFalse"],
  [/^arange$/, "start stop step"],
  [/one_hot$/, "indices onValue offValue depth"],
  [/^variance$/, "data mean"],
  [/^full_like$/, "data fillValue"],
  [/_like$/, "data like"],
];

/** Text always shows an attribute that has no default, but for these `None` is a value like any other. */
function mayBeLeftOut({ name: operator }: OperatorInfo, { name, type, required }: AttributeInfo): boolean {
  if (!required || (operator.startsWith("dyn.") && name !== "dtype")) return true;
  if (type === "any") return operator !== "split";
  return name === "units" || name === "axes" || (operator === "strided_slice" && name === "strides");
}

function declareAttribute(operator: OperatorInfo, attribute: AttributeInfo): string {
  const [scalar, ...depth] = attribute.type.split("[]");
  const type = depth.reduce((item) => `List<${item}>`, TYPES[scalar]);
  return `${attribute.name}${mayBeLeftOut(operator, attribute) ? "?" : ""}: ${type}`;
}

function declareOperator(operator: OperatorInfo): string[] {
  const { name, operands, optionalOperands, attributes, python } = operator;
  const names = OPERAND_NAMES.find(([pattern]) => pattern.test(name))?.[1].split(" ") ?? [];
  const defaults = attributes.filter((each) => !each.required).map((each) => `\`${each.name}=${each.default}\``);
  const remarks = [defaults.length > 0 ? `By default ${defaults.join(", ")}.` : "", python ?? ""].join(" ").trim();
  const optional = attributes.every((each) => mayBeLeftOut(operator, each)) ? "?" : "";
  const attrs = `attrs${optional}: Attrs<{ ${attributes.map((each) => declareAttribute(operator, each)).join("; ")} }>`;
  const lines: string[] = [];
  for (let count = operands - optionalOperands; count <= operands; count++) {
    const parameters = Array.from(
      { length: count },
      (_, at) => `${names[at] ?? (operands === 1 ? "data" : "abcdefgh"[at])}: Operand`,
    );
    if (remarks) lines.push(`/** ${remarks} */`);
    lines.push(
      `${name.split(".").at(-1)}(${[...parameters, ...(attributes.length > 0 ? [attrs] : [])].join(", ")}): CallExpr;`,
    );
  }
  return lines;
}

function declareFamily(prefix: string, operators: OperatorInfo[]): string[] {
  const within = operators.filter(({ name }) => name.startsWith(prefix));
  const members = new Set(within.map(({ name }) => name.slice(prefix.length).split(".")[0]));
  const lines = [...members].flatMap((member) => {
    const operator = within.find(({ name }) => name === prefix + member);
    return operator
      ? declareOperator(operator)
      : [`${member}: {`, ...declareFamily(`${prefix}${member}.`, within), "};"];
  });
  return lines.map((line) => `  ${line}`);
}

export async function main(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { check: { type: "boolean" } } });
  const built: typeof import("relayscope") = await import(pathToFileURL("dist/lib/node.js").href);
  const members = declareFamily("", await built.listOperators()).join("\n");
  const current = `${HEAD}// biome-ignore format: a line an operator\nexport interface Operators {\n${members}\n}\n`;
  if (!values.check) writeFileSync(FILE, current);
  else if (readFileSync(FILE, "utf8") !== current) {
    throw new ToolError(`${FILE} is stale. Run: node tools/bootstrap.mjs declare-operators`);
  }
}
