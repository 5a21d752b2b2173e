// Seeded random programs over the whole language, made of the shapes of code that the passes look for. Every tensor
// between two lines has the same extent along each axis, so a pass that takes the wrong axis still gives a result.
import { typeText } from "./programs.mjs";
import { chooser } from "./random-networks.mjs";

const T = typeText([3, 3, 3, 3]);
const PARAMETERS = {
  x: T,
  y: T,
  flag: "bool",
  w: T,
  depthwise: typeText([3, 1, 3, 3]),
  matrix: typeText([9, 9]),
  row: typeText([9]),
  a: typeText([3]),
  b: typeText([3]),
};
const PRELUDE = `#[version = "0.0.5"]
type Choice { One(${T}), Two(${T}, ${T}), }
def @half(%v: ${T}) -> ${T} { multiply(%v, 0.5f) }
def @shift(%v: ${T}) -> ${T} { add(@half(%v), 1f) }
`;

/** The parameters that stay inputs when the rest are bound. */
export const INPUTS = ["x", "y", "flag"];

class Writer {
  count = 0;
  depth = 0;
  /** The tensors in scope. */
  values = ["%x", "%y"];
  references = [];

  constructor(seed) {
    Object.assign(this, chooser(seed));
    this.pick(0, 1);
    this.usesLets = this.pick(true, false);
    this.usesReferences = this.pick(true, false, false);
  }

  variable = () => `%v${this.count++}`;
  any = () => this.pick(this.values.at(-1), this.values.at(-1), this.pick(...this.values));
  maybe = (change, value) => this.pick(change, (same) => same)(value);
  vector = () => this.pick("%a", "%b", "abs(%a)", "add(abs(%b), 0.5f)");
  rectified = (value) => this.pick(`nn.relu(${value})`, `nn.leaky_relu(${value}, alpha=0.25f)`);
  /** Mostly along the channels. */
  spread = () => `reshape(${this.vector()}, newshape=${this.pick("[3, 1, 1]", "[3, 1, 1]", "[1, 3, 1, 1]", "[3]")})`;
  factor = () => this.pick(this.spread(), this.spread(), "0.5f", "-2f", "0f");
  commuted = (op, one, other) => this.pick(`${op}(${one}, ${other})`, `${op}(${other}, ${one})`);
  scaled = (value) => this.commuted("multiply", value, this.factor());
  shifted = (value) => this.commuted(this.pick("add", "subtract"), value, this.spread());
  biased = (value) => `nn.bias_add(${value}, ${this.vector()}, axis=${this.pick(1, 1, 3)})`;

  convolved(value) {
    const common = "padding=[1, 1, 1, 1], channels=3, kernel_size=[3, 3]";
    return this.pick(
      `nn.conv2d(${value}, %w, ${common})`,
      `nn.conv2d(${value}, %w, ${common})`,
      `nn.conv2d(${value}, %depthwise, groups=3, ${common})`,
      `nn.conv2d(${value}, %w, data_layout="NHWC", kernel_layout="HWIO", ${common})`,
    );
  }

  layer() {
    const branch = () => this.maybe(this.rectified, this.convolved(this.any()));
    const rows = `reshape(${this.any()}, newshape=[9, 9])`;
    const dense = (value) => `nn.dense(${value}, %matrix, units=9)`;
    const whole = (value) => `reshape(${value}, newshape=[3, 3, 3, 3])`;
    return this.pick(
      () => this.scaled(this.maybe(this.rectified, this.pick(this.shifted, this.biased)(branch()))),
      () => this.scaled(`add(${branch()}, ${branch()})`),
      () => this.convolved(this.maybe(this.rectified, this.maybe(this.shifted, this.scaled(this.any())))),
      () => whole(`multiply(add(${dense(rows)}, %row), %row)`),
      () => whole(dense(`add(multiply(${rows}, %row), %row)`)),
      () => `nn.batch_norm(${branch()}, ${this.vector()}, %b, %a, abs(%b), epsilon=0.5f).0`,
    )();
  }

  operation() {
    const [one, other, axis] = [this.any(), this.any(), this.between(0, 3)];
    const parts = `split(${one}, indices_or_sections=3, axis=${axis})`;
    return this.pick(
      `${this.pick("add", "subtract", "maximum")}(${one}, ${other})`,
      `${this.pick("tanh", "sigmoid", "negative", "annotation.stop_fusion")}(${one})`,
      `add(tanh(${one}), tanh(${one}))`,
      `multiply(${one}, add(0.25f, ${this.pick("0.75f", "0.5f")}))`,
      `add(${one}, zeros_like(${other}))`,
      `transpose(transpose(${one}, axes=[1, 0, 2, 3]), axes=[0, 1, 3, 2])`,
      `reshape(reshape(${one}, newshape=[-1]), newshape=[3, 3, 3, 3])`,
      `reshape(dyn.reshape(${one}, shape_of(${other}, dtype="int32"), newshape=[]), newshape=[3, 3, 3, 3])`,
      `subtract(${one}, mean(${other}, axis=[${axis}], keepdims=True))`,
      `add(${parts}.${this.between(0, 2)}, ${other})`,
      `concatenate((${parts}.2, tanh(${parts}.0), ${parts}.1), axis=${axis})`,
      `(${one}, ${other}).${this.between(0, 1)}`,
      `nn.softmax(${one}, axis=${axis})`,
      `nn.max_pool2d(${one}, pool_size=[3, 3], padding=[1, 1, 1, 1])`,
      `nn.layer_norm(${one}, %a, %b, axis=${axis}, epsilon=0.5f)`,
      `nn.dropout(${one}).0`,
      `@${this.pick("half", "shift")}(${one})`,
      this.scaled(one),
      this.biased(one),
      this.convolved(one),
    );
  }

  closure() {
    const parameter = this.variable();
    return `fn (${parameter}: ${T}) { ${this.block(2, parameter)} }`;
  }

  /** Adds the lines that it needs, and gives an expression. */
  control(lines) {
    const [name, first, second, third] = Array.from({ length: 4 }, this.variable);
    return this.pick(
      () => `if (%flag) { ${this.block(2)} } else { ${this.block(1)} }`,
      () => `(${this.block(2)})`,
      () => `(${this.closure()})(${this.any()})`,
      () => `(fn (${first}: ${T}, Primitive=1) { add(tanh(${first}), ${first}) })(${this.any()})`,
      () => {
        const callee = this.pick(name, `%${this.count++}`);
        lines.push(`${callee === name ? "let " : ""}${callee} = ${this.closure()}`);
        return `${callee}(${callee}(${this.any()}))`;
      },
      () => {
        const again = `${name}(subtract(${first}, 1), (${this.block(1, second)}))`;
        const body = `if (equal(${first}, 0)) { ${second} } else { ${again} }`;
        lines.push(`let ${name} = fn (${first}: int32, ${second}: ${T}) -> ${T} { ${body} }`);
        return `${name}(2, ${this.any()})`;
      },
      () => {
        const subject = this.pick(`One(${this.any()})`, `Two(${this.any()}, ${this.any()})`);
        const arms = `One(${first}) => { ${this.block(1, first)} }, Two(${second}, ${third}) => { ${this.block(1, second, third)} },`;
        return `match (${subject}) { ${arms} }`;
      },
    )();
  }

  effect(lines) {
    if (this.references.length === 0) {
      this.references.push(this.variable());
      lines.push(`let ${this.references[0]} = ref(${this.any()})`);
    }
    const [reference] = this.references;
    lines.push(`let ${this.variable()} = ref_write(${reference}, add(ref_read(${reference}), ${this.any()}))`);
    return `ref_read(${reference})`;
  }

  block(length, ...bound) {
    const [values, references] = [this.values, this.references];
    [this.values, this.references] = [[...values, ...bound], [...references]];
    this.depth++;
    const lines = [];
    for (let i = 0; i < length; i++) {
      const makers = [() => `tanh(${this.layer()})`, () => this.operation(), () => this.operation(), () => this.any()];
      if (this.depth < 3 && this.usesLets) makers.push(() => this.control(lines));
      if (this.usesReferences) makers.push(() => this.effect(lines));
      const value = this.pick(...makers)();
      // An effect on a line without a let would happen only if and where its value is first needed.
      const isLet = this.usesReferences || (this.usesLets && this.pick(true, false));
      this.values.push(isLet ? this.variable() : `%${this.count++}`);
      lines.push(`${isLet ? "let " : ""}${this.values.at(-1)} = ${value}`);
    }
    const result = this.depth === 1 ? `(${this.values.at(-1)}, ${this.pick(...this.values)})` : this.values.at(-1);
    this.depth--;
    [this.values, this.references] = [values, references];
    return [...lines, result].join(";\n  ");
  }
}

export function randomProgram(seed) {
  const parameters = Object.entries(PARAMETERS).map(([name, type]) => `%${name}: ${type}`);
  return `${PRELUDE}def @main(${parameters.join(", ")}) {\n  ${new Writer(seed).block(8)}\n}\n`;
}
