// <relay-scope> as an author uses it: attributes, properties and events, on a page of another origin than the script.
import assert from "node:assert/strict";
import { decodeLink } from "relayscope";
import { figureTests, numbers, rewrite } from "./support/figures.mjs";
import { assertTensorClose, expectedTensors } from "./support/files.mjs";

const figureTest = figureTests();

const program = `def @main(%x: Tensor[(2, 2), float32]) {
  %0 = multiply(%x, 10f);
  nn.relu(%0)
}`;
const given = `inputs='{"x": [[1, -2], [3, 4]]}'`;
const indented = program.replaceAll("\n", "\n      ");
const figureOf = (attributes = given) => `<relay-scope ${attributes}>\n      ${indented}\n    </relay-scope>`;
const set = (figure, attributes) =>
  figure.evaluate((element, all) => {
    for (const [name, value] of Object.entries(all)) element.setAttribute(name, value);
  }, attributes);
const failure = (figure) =>
  figure.evaluate((element) =>
    element.run().then(
      () => "ran",
      (error) => error.message,
    ),
  );

figureTest("inline text gives a figure that can be edited and reset, and tells its host", async ({ page, embed }) => {
  const listen = `<script>
    const heard = [];
    for (const type of ["select", "run", "error", "edit"])
      document.addEventListener("relay-" + type, ({ detail }) => heard.push([type, detail.name ?? detail.line ?? detail.text ?? detail.nodes.length]));
  </script>`;
  await embed(listen + figureOf(`${given} selection="%0"`));
  const figure = page.locator("relay-scope");
  const heard = () => page.evaluate("heard.splice(0).sort()");
  await figure.getByRole("heading", { name: "%0", exact: true }).waitFor();
  assert.equal(await figure.evaluate((element) => element.text), program);
  assert.deepEqual(await numbers(figure), [10, 0, 30, 40]);
  assert.deepEqual(await heard(), [
    ["run", 3],
    ["select", "%0"],
  ]);

  await figure.locator('.annotation[data-name="output"]').click();
  assert.equal(await figure.evaluate((element) => element.selection), "output");
  await figure.evaluate((element) => Object.assign(element, { selection: "x" }) && undefined);
  await figure.getByRole("heading", { name: "x", exact: true }).waitFor();
  assert.deepEqual(await heard(), [
    ["select", "output"],
    ["select", "x"],
  ]);

  const broken = program.replace("nn.relu(%0)", "nn.relu(%7)");
  await rewrite(figure, broken);
  await figure.getByRole("alert").getByText("Error at line 3").waitFor();
  assert.deepEqual(await heard(), [
    ["edit", broken],
    ["error", 3],
  ]);
  await rewrite(figure, program.replace("10f", "2f"));
  assert.deepEqual(await numbers(figure), [2, 0, 6, 8]);
  await figure.getByRole("button", { name: "Reset" }).click();
  assert.deepEqual(await numbers(figure), [10, 0, 30, 40]);
});

figureTest(
  "a model, its parameters and an input come from URLs, and go on to the inspector",
  async ({ page, embed }) => {
    await embed(
      `<relay-scope src="net.relay" params="net.params" inputs='{"input": "net-input.npy"}' selection="%8"></relay-scope>`,
    );
    const figure = page.locator("relay-scope");
    const { output } = await expectedTensors("net-tensors");
    assertTensorClose({ ...output, data: Float32Array.from(await numbers(figure)) }, output);
    const opened = page.context().waitForEvent("page");
    await figure.getByRole("link", { name: "Open in the inspector" }).click();
    const inspector = await opened;
    await inspector.getByText("Ran 14 nodes").waitFor();
    await inspector.locator(".tensor-panel").getByRole("heading", { name: "%8", exact: true }).waitFor();
    const { files } = await decodeLink(inspector.url());
    assert.deepEqual(
      files.map(({ name, bytes }) => [name, bytes.length]),
      [
        ["net.params", 24627],
        ["net-input.npy", 3200],
      ],
    );

    await figure.evaluate((element) => {
      for (const name of ["params", "inputs", "selection"]) element.removeAttribute(name);
      element.src = "conv-relu-pool.onnx";
    });
    assert.match(await figure.evaluate((element) => element.run().then(() => element.text)), /nn\.conv2d/);
    await figure.getByText(/generated from seed 0/).waitFor();
  },
);

figureTest(
  "a reference, here a dump with one weight changed, is compared and goes into the link",
  async ({ page, embed }) => {
    const reference = "net-dump/graph_dump.json net-dump/output_tensors.params";
    await embed(
      `<relay-scope src="net.relay" params="net.params net-input.npy" reference="${reference}" views="compare"></relay-scope>`,
    );
    const figure = page.locator("relay-scope");
    await figure.getByRole("button", { name: "Go to the first difference" }).click();
    assert.equal(await figure.evaluate((element) => element.selection), "%8");
    const linked = await decodeLink(await figure.evaluate((element) => element.link()));
    assert.deepEqual(
      linked.reference.files.map(({ bytes }) => bytes.length > 0),
      [true, true],
    );
    await set(figure, { reference: "net.relay" });
    await figure.getByRole("status").filter({ hasText: "No difference" }).waitFor();
  },
);

figureTest("each attribute may change, and takes the place of only its own part", async ({ page, embed }) => {
  await embed(figureOf());
  const figure = page.locator("relay-scope");
  await numbers(figure);
  await rewrite(figure, program.replace("10f", "2f"));
  await set(figure, { inputs: '{"%x": 4}' });
  assert.deepEqual(await numbers(figure), [8, 8, 8, 8]);
  await figure.evaluate(
    (element) => Object.assign(element, { inputs: { x: new Float32Array([1, 2, -3, 4]) } }) && undefined,
  );
  await set(figure, { until: "%0", views: "graph source", readonly: "", settings: '{"graph.colour": "nan"}' });
  assert.deepEqual(await numbers(figure, "%0"), [2, 4, -6, 8]);
  await assert.rejects(numbers(figure), /output/);
  assert.deepEqual(await figure.locator(".pane").evaluateAll((panes) => panes.map((pane) => pane.className)), [
    "pane pane-graph",
    "pane pane-source",
  ]);
  assert.equal(await figure.locator(".graph-tools select").inputValue(), "nan");
  await figure.getByRole("textbox", { name: "Relay text" }).press("x");
  assert.equal(await figure.evaluate((element) => element.text), program.replace("10f", "2f"));

  await set(figure, { inputs: "", seed: "1" });
  const first = await numbers(figure, "x");
  await set(figure, { seed: "2" });
  assert.notDeepEqual(await numbers(figure, "x"), first);

  const replaced = await figure.evaluate(async (element) => {
    element.until = "";
    element.innerHTML = "// From an editor<br>def @main() {<br>&nbsp; add(1f, 2f)<br>}";
    return (await element.get("output")).data[0];
  });
  assert.equal(replaced, 3);
});

figureTest(
  "the author's inputs and files wait while the reader types a program from nothing",
  async ({ page, embed }) => {
    await embed(`<relay-scope src="net.relay" params="net.params" inputs='{"input": 2}'></relay-scope>`);
    const figure = page.locator("relay-scope");
    const bias = await numbers(figure, "v10");
    await rewrite(figure, "def @main() { 1f }");
    assert.deepEqual(await figure.evaluate(async (element) => (await element.run()).warnings), []);
    assert.equal(await figure.getByRole("alert").count(), 0);
    await rewrite(figure, "d");
    await page.keyboard.insertText(
      "ef @main(%input: Tensor[(1, 3, 16, 16), float32], %v10: Tensor[(10), float32]) { sum(%input) }",
    );
    await page.waitForFunction(() => document.querySelector("relay-scope").text.endsWith("}"));
    assert.deepEqual([await numbers(figure), await numbers(figure, "v10")], [[2 * 3 * 16 * 16], bias]);
  },
);

figureTest("a figure that is moved, or removed and put back, keeps its reader's work", async ({ page, embed }) => {
  await embed(`${figureOf()}<div></div>`);
  const figure = page.locator("relay-scope");
  await numbers(figure);
  await rewrite(figure, program.replace("10f", "2f"));
  await figure.evaluate((element) => document.querySelector("div").append(element));
  assert.deepEqual(await numbers(figure), [2, 0, 6, 8]);
  const handle = await figure.elementHandle();
  await handle.evaluate((element) => element.remove());
  assert.deepEqual(await handle.evaluate((element) => [element.nodes, element.shadowRoot.childElementCount]), [[], 0]);
  await handle.evaluate((element) => document.body.append(element));
  await figure.getByText("Ran 2 nodes").waitFor();
  assert.deepEqual(await numbers(figure), [2, 0, 6, 8]);
  assert.match(await figure.getByRole("textbox", { name: "Relay text" }).textContent(), /%x, 2f/);
});

figureTest("evaluate runs a variation and leaves the figure as it is", async ({ page, embed }) => {
  await embed(
    `<relay-scope inputs='{"n": ["9007199254740993", 2]}'>def @main(%n: Tensor[(2), int64]) { add(%n, %n) }</relay-scope>`,
  );
  const results = await page.locator("relay-scope").evaluate(async (element) => {
    const tried = (trial) =>
      element.evaluate(["output"], trial).then(
        ({ values }) => values.output.data.join(),
        (error) => error.message,
      );
    return [
      await tried({ inputs: { n: [5, 6] } }),
      await tried({ text: element.text.replace("add", "subtract") }),
      await tried({ input: {} }),
      await tried({ inputs: { n: [1.5, 2] } }),
      (await element.get("output")).data.join(),
    ];
  });
  assert.deepEqual(results, [
    "10,12",
    "0,0",
    'evaluate has no option "input".',
    'The input "n" is not used. 1.5 is not a whole number, as int64 needs.',
    "18014398509481986,4",
  ]);
});

figureTest("an author's slips are shown, each by its cause, and can be mended", async ({ page, embed }) => {
  await embed(figureOf());
  const figure = page.locator("relay-scope");
  const slips = [
    ["src", "nowhere.onnx", /nowhere\.onnx could not be fetched: the server answered 404/],
    ["inputs", "{x: 1}", /"inputs" is not JSON/],
    ["inputs", '{"x": [1, 2, 3]}', /"x".*takes 4 numbers/],
    ["inputs", '{"x": [[1, 2], [3]]}', /rows differ/],
    ["inputs", '{"x": [[1, 2, 3, 4]]}', /\(1, 4\)/],
    ["inputs", '{"x": [1, 2, 3, null]}', /null is not a number/],
    ["inputs", '{"y": 1}', /\by\b/],
    ["seed", "<b>one</b>", /seed must be a whole number, but is "<b>one<\/b>"/],
    ["rename", '{"a": 1}', /"rename", "a" must be a string/],
    ["until", "%9", /%9/],
  ];
  for (const [name, value, message] of slips) {
    await set(figure, { [name]: value });
    assert.match(await failure(figure), message);
    await figure.getByRole("alert").filter({ hasText: message }).waitFor();
    await figure.evaluate((element, wrong) => element.removeAttribute(wrong), name);
    assert.equal(await failure(figure), "ran", name);
  }
  await set(figure, { selection: "%5" });
  await figure.getByText("Nothing here is called %5").waitFor();
  await set(figure, { views: "tensors" });
  await figure.getByText('There is no view "tensors"').waitFor();
});
