// The graph's structure, layout, colours and navigation, without a DOM.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import fc from "fast-check";
import { load } from "relayscope";
import { importBundled } from "./support/bundle.mjs";
import { root } from "./support/files.mjs";

const modules = ["structure", "folding", "layout", "colouring", "navigation", "camera"];
const graphs = await importBundled(...modules.map((name) => `web/graph/${name}.ts`));
const { buildGraph, colourBy, layOut, openGroups, sameStructure, search, setGroups, Stepper } = graphs;

const defaults = { role: "node", aliases: [], parent: null, generated: false, readable: true, shape: [2, 2] };
const node = (name, inputs, more) => ({ ...defaults, name, op: "add", inputs, ...more });
const input = (name, more) => node(name, [], { op: "parameter", role: "input", ...more });
const weight = (name) => input(name, { role: "weight" });
const byName = (items) => new Map(items.map((item) => [item.name, item]));
/** A chain of nodes, each named by its alias. */
const chain = (aliases) => aliases.map((alias, i) => node(alias, [aliases[i - 1] ?? "x"], { aliases: [alias] }));

async function itemsOf(text) {
  const model = await load(text);
  const inputs = model.inputs.map((port) => input(port.name, { ...port, generated: true }));
  return [...inputs, ...model.nodes.map((info) => ({ ...defaults, ...info }))];
}

function draw(items, view = { "graph.groups": "open" }) {
  const graph = buildGraph(items);
  const layout = layOut(graph, openGroups(graph, view), byName(items));
  return { graph, ...layout, box: (name) => layout.boxOf(graph.partOf.get(name)) };
}

const tree = ({ children }) =>
  children.map((part) => (part.children.length > 0 ? { [part.title]: tree(part) } : (part.name ?? part.title)));
const middle = (box) => box.x + box.width / 2;
const EPSILON = 1e-6;

function assertBoxesApart({ boxes, boxOf }) {
  for (const [i, box] of boxes.entries()) {
    const frame = boxOf(box.part.parent);
    assert.ok(box.x >= frame.x && box.x + box.width <= frame.x + frame.width, `${box.part.id} is beside its group`);
    assert.ok(box.y >= frame.y + frame.faceHeight && box.y + box.height <= frame.y + frame.height);
    for (const other of boxes.slice(0, i).filter(({ part }) => part.parent === box.part.parent)) {
      assert.ok(!graphs.overlaps(box, other), `${box.part.id} covers ${other.part.id}`);
    }
  }
}

/** The boxes that arrows reach when the wires are followed by eye from the foot of a box. */
function reachedFrom(box, { wires, boxes }) {
  const ends = [{ x2: middle(box), end: box.y + box.height }];
  const own = wires.filter((wire) => wire.source === box.part);
  for (const { x2, end, arrow } of ends) {
    if (!arrow) ends.push(...own.filter((wire) => Math.abs(wire.x1 - x2) < EPSILON && wire.y1 === end));
  }
  const hit = ({ x2, end }) => boxes.find(({ x, y, width }) => y === end && x < x2 && x2 < x + width);
  return new Set(ends.filter((wire) => wire.arrow).map((wire) => hit(wire).part.id));
}

function assertWired(drawing) {
  const { graph, boxes, boxOf, wires } = drawing;
  const users = new Map(boxes.map((box) => [box, new Set()]));
  for (const part of graph.parts) {
    for (const from of part.operands.map(boxOf)) if (from !== boxOf(part)) users.get(from).add(boxOf(part).part.id);
  }
  for (const [box, expected] of users) assert.deepEqual(reachedFrom(box, drawing), expected, box.part.id);
  for (const { x1, y1, bend, x2, y2, end } of wires) {
    assert.ok(y1 <= bend && bend < y2 && y2 <= end, "wires run down");
    const runs = [
      { x: x1, y: y1, width: 0, height: bend - y1 },
      { x: Math.min(x1, x2), y: bend, width: Math.abs(x2 - x1), height: y2 - bend },
      { x: x2, y: y2, width: 0, height: end - y2 },
    ];
    assert.ok(!boxes.some((box) => !box.open && runs.some((run) => graphs.overlaps(run, box))), "a wire crosses a box");
  }
}

describe("structure", () => {
  test("folds weights and constants into each node that reads them", () => {
    const constant = (name) => node(name, [], { op: "constant" });
    const items = [input("x"), weight("w"), constant("c"), constant("idle"), node("a", ["x", "w", "c"])];
    const { root, partOf } = buildGraph([...items, node("b", ["a", "w"])]);
    assert.deepEqual(tree(root), ["x", "a", "b"]);
    assert.deepEqual(partOf.get("a").weights, ["w", "c"]);
    assert.deepEqual(partOf.get("b").weights, ["w"]);
    assert.equal(partOf.get("w"), partOf.get("a"));
  });

  test("tells a network's inputs from its weights when all are generated", async () => {
    const { parts } = buildGraph(await itemsOf(readFileSync(join(root, "tests/fixtures/networks/bert.relay"), "utf8")));
    const drawn = parts.filter((part) => part.kind === "input").map((part) => part.name);
    assert.deepEqual(drawn, ["input_ids", "attention_mask"]);
  });

  test("nests scopes, but not those that are tiny, hold everything or hold only another", () => {
    const names = ["/m/stem", "/m/a/b/1", "/m/a/b/2", "/m/a/b/3", "/m/c/1", "/m/c/2", "/m/d/e/1", "/m/d/e/2:0"];
    assert.deepEqual(tree(buildGraph([input("x"), ...chain([...names, "/m/d/e/3", "/m/d/4"])]).root), [
      "x",
      "/m/stem",
      { "a/b": ["/m/a/b/1", "/m/a/b/2", "/m/a/b/3"] },
      "/m/c/1",
      "/m/c/2",
      { d: [{ e: ["/m/d/e/1", "/m/d/e/2:0", "/m/d/e/3"] }, "/m/d/4"] },
    ]);
  });

  test("splits a scope that the flow comes back to", () => {
    const { root } = buildGraph([input("x"), ...chain(["a/1", "a/2", "a/3", "b", "a/4", "a/5", "a/6"])]);
    assert.deepEqual(tree(root), ["x", { a: ["a/1", "a/2", "a/3"] }, "b", { a: ["a/4", "a/5", "a/6"] }]);
    assert.notEqual(root.children[1].id, root.children[3].id);
  });

  test("draws a function at its only call, and one with several calls apart", async () => {
    const items = await itemsOf(`
      def @twice(%a: float32) { add(%a, %a) }
      def @main(%x: float32, %c: bool) {
        %0 = @twice(%x);
        %2 = fn (%p: float32, Primitive=1) { %1 = exp(%p); nn.relu(%1) };
        %3 = %2(%0);
        %4 = if (%c) { negative(%3) } else { %3 };
        @twice(%4)
      }`);
    const drawing = draw(items);
    assert.deepEqual(
      new Set(tree(drawing.graph.root)),
      new Set([
        ...["x", "c", "%0", "output"],
        { "@twice": ["%a", "add@2"] },
        { "exp · relu": ["%p", "%1", "nn.relu@5"] },
        { if: ["negative@7"] },
      ]),
    );
    assert.equal(drawing.box("%2"), drawing.box("%3"));
    assertWired(drawing);
  });

  test("draws functions that call themselves and each other", async () => {
    const drawing = draw(
      await itemsOf(`
        def @odd(%n: int32) -> int32 { %0 = subtract(%n, 1); @even(%0) }
        def @even(%m: int32) -> int32 { %1 = less(%m, 1); if (%1) { %m } else { @odd(%m) } }
        def @alone(%k: int32) -> int32 { %2 = add(%k, 1); @alone(%2) }
        def @main(%x: int32) { @even(%x) }`),
    );
    for (const name of ["%0", "%1", "output"]) assert.equal(drawing.box(name).part.name, name);
    assertBoxesApart(drawing);
  });

  test("new values are not a new structure, but new wiring is", () => {
    const items = [input("x"), input("y"), node("a", ["x"])];
    const changed = (change) => items.with(2, { ...items[2], ...change });
    assert.ok(sameStructure(items, changed({ stats: { min: 1 }, readable: false, line: 9, inputs: ["x"] })));
    for (const change of [{ inputs: ["y"] }, { op: "exp" }, { aliases: ["s/a"] }, { parent: "@f" }, { name: "b" }]) {
      assert.ok(!sameStructure(items, changed(change)), JSON.stringify(change));
    }
  });

  test("the view opens and closes groups, and nonsense in it is ignored", () => {
    const graph = buildGraph([input("x"), ...chain(["a/1", "a/2", "a/3", "b/1", "b/2", "b/3"])]);
    const titles = (view) => [...openGroups(graph, view)].map((group) => group.title);
    const closed = setGroups({}, [graph.root.children[1]], false);
    assert.deepEqual(titles(closed), ["b"]);
    assert.deepEqual(titles(setGroups(closed, [graph.root.children[1]], true)), ["a", "b"]);
    for (const junk of ["[", "{}", 7, true, '["x"]']) {
      assert.deepEqual(titles({ "graph.open": junk, "graph.closed": junk, "graph.groups": junk }), ["a", "b"]);
    }
  });
});

describe("layout", () => {
  test("keeps the main path of a residual network straight", () => {
    const block = (i, from) => [node(`a${i}`, [from]), node(`b${i}`, [`a${i}`]), node(`c${i}`, [`b${i}`, from])];
    const { boxes } = draw([input("x"), ...block(0, "x"), ...block(1, "c0"), ...block(2, "c1")]);
    assert.equal(new Set(boxes.map(middle)).size, 1);
  });

  test("puts what prepares a weight just above its user", () => {
    const { box } = draw([input("x"), weight("w"), node("t", ["w"]), ...chain(["a", "b"]), node("c", ["b", "t"])]);
    assert.equal(box("t").y, box("b").y);
    const shared = [node("t", ["w"]), node("u", ["t"]), node("v", ["t"]), node("d", ["c", "u", "v"])];
    const forked = draw([input("x"), weight("w"), ...chain(["a", "b", "c"]), ...shared]);
    assert.equal(forked.box("t").y, forked.box("b").y);
  });

  test("does not widen as side chains overlap in turn", () => {
    const layer = (i) => [
      weight(`w${i}`),
      node(`a${i}`, [`w${i}`]),
      node(`b${i}`, [`a${i}`]),
      node(`c${i}`, [`b${i}`]),
      node(`%${i + 1}`, [`%${i}`, `c${i}`]),
    ];
    const { width, box } = draw([input("%0"), ...Array.from({ length: 60 }, (_, i) => layer(i)).flat()]);
    assert.ok(width < 12 * box("a0").width);
    assert.equal(middle(box("%60")), middle(box("%2")));
  });

  test("uncrosses parallel branches", () => {
    const { box } = draw([input("x"), input("y"), node("fromY", ["y"]), node("fromX", ["x"])]);
    assert.equal(box("x").x < box("y").x, box("fromX").x < box("fromY").x);
  });

  for (const name of ["resnet18", "mobilenetv2", "bert"]) {
    test(`draws ${name} with every edge and no overlap`, async () => {
      const items = await itemsOf(readFileSync(join(root, `tests/fixtures/networks/${name}.relay`), "utf8"));
      for (const drawing of [draw(items), draw(items, {})]) {
        assertBoxesApart(drawing);
        assertWired(drawing);
      }
    });
  }

  test("draws any graph in any scopes with every edge and no overlap", () => {
    const scope = fc.array(fc.constantFrom("a", "b"), { maxLength: 3 });
    const nodes = fc.array(fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), scope), { maxLength: 40, size: "max" });
    const property = fc.property(nodes, fc.subarray(["/a", "/b", "/a/a", "/b/a"]), (described, closed) => {
      const items = described.map(([operands, path], i) =>
        node(
          `%${i + 1}`,
          operands.map((operand) => `%${operand % (i + 1)}`),
          { aliases: [path.join("/")] },
        ),
      );
      const drawing = draw([input("%0"), ...items], { "graph.groups": "open", "graph.closed": JSON.stringify(closed) });
      for (const { name } of items) assert.ok(drawing.boxes.includes(drawing.box(name)));
      assertBoxesApart(drawing);
      assertWired(drawing);
    });
    fc.assert(property, { numRuns: 300, seed: 1 });
  });

  test("shows a chain of 100,000 as stretches of 500", () => {
    const items = Array.from({ length: 99_999 }, (_, i) => node(`%${i + 1}`, [`%${i}`]));
    const drawing = draw([input("%0"), ...items], { "graph.open": '["///1"]' });
    assert.equal(drawing.boxes.length, 200 + 500);
    assert.equal(drawing.box("%99999").part.title, "%99500 … %99999");
    assert.equal(drawing.box("%700").part.name, "%700");
  });

  const large = {
    "a chain": (i) => [i],
    "a fan": () => [0],
    "long edges": (i) => [i, i >> 1],
  };
  const count = 9000;
  for (const [name, operands] of Object.entries(large)) {
    test(`draws ${count} nodes with ${name} in linear space`, () => {
      const items = Array.from({ length: count }, (_, i) =>
        node(
          `%${i + 1}`,
          operands(i).map((j) => `%${j}`),
        ),
      );
      const { boxes, wires, box } = draw([input("%0"), ...items]);
      assert.equal(boxes.length, count + 1);
      assert.ok(wires.length < 20 * count);
      assert.ok(items.every((item) => item.inputs.every((operand) => box(operand).y < box(item.name).y)));
    });
  }
});

describe("colours", () => {
  const stats = (max, more) => ({ stats: { min: -1, max, zeros: 0, nans: 0, infs: 0, ...more } });
  const measures = [
    { ...stats(0.5, { zeros: 1 }), milliseconds: 1, change: 0 },
    { ...stats(10, { infs: 1 }), milliseconds: 2, change: 0.25 },
    { ...stats(100, { nans: 3, infs: 1 }), milliseconds: 4, change: Infinity },
  ];
  const items = [input("x"), ...chain(["s/a", "s/b", "s/c", "end"]).map((item, i) => ({ ...item, ...measures[i] }))];
  const graph = buildGraph(items);
  const parts = [...["s/a", "s/b", "s/c", "end"].map((name) => graph.partOf.get(name)), graph.root.children[1]];
  const paints = (mode) => parts.map(colourBy(mode, graph, byName(items)).paintOf);

  for (const [mode, expected] of Object.entries({
    range: ["1", "10", "100", undefined, "100"],
    sparsity: ["25%", "0%", "0%", undefined, "25%"],
    time: ["1 ms", "2 ms", "4 ms", undefined, "7 ms"],
    nan: [undefined, "1 ∞", "3 NaN", undefined, "3 NaN"],
    change: [undefined, "0.25", "∞", undefined, "∞"],
  })) {
    test(`by ${mode}, for nodes and their group`, () => {
      assert.deepEqual(
        paints(mode).map((paint) => paint?.text),
        expected,
      );
    });
  }

  test("range is viridis on a logarithmic scale", () => {
    const fills = paints("range")
      .slice(0, 3)
      .map((paint) => paint.fill);
    assert.deepEqual(fills, ["rgb(68 1 84)", "rgb(33 145 140)", "rgb(253 231 37)"]);
  });
});

describe("navigation", () => {
  const items = [
    ...[
      input("x"),
      weight("w"),
      node("%10", ["w", "x"], { op: "nn.dense" }),
      node("%1", ["x"], { aliases: ["Net/Key"] }),
    ],
    node("sum", ["%10", "%1"]),
  ];

  test("searches names, aliases and operators, with exact names first", () => {
    assert.deepEqual(search(items, "1"), ["%1", "%10"]);
    assert.deepEqual(search(items, " key "), ["%1"]);
    assert.deepEqual(search(items, "DENSE"), ["%10"]);
    assert.deepEqual(search(items, ".*"), []);
    assert.deepEqual(search(items, ""), []);
  });

  function walk(from, directions) {
    const stepper = new Stepper(items, buildGraph(items));
    const path = [from];
    for (const direction of directions) path.push(stepper.step(path.at(-1), direction));
    return path.slice(1);
  }

  test("steps along the data before the weights, and back the way it came", () => {
    assert.deepEqual(walk("sum", ["up", "up", "right", "down"]), ["%10", "x", "w", "%10"]);
    assert.deepEqual(walk("x", ["down", "left", "down", "up"]), ["%10", "%1", "sum", "%1"]);
    assert.deepEqual(walk("%1", ["right", "right"]), ["%10", "%1"]);
    assert.deepEqual(walk("sum", ["down"]), [undefined]);
    assert.deepEqual(walk("sum", ["left"]), [undefined]);
  });
});
