// The tutorials as a reader goes through them, with wrong answers and right ones.

import assert from "node:assert/strict";
import { assertAccessible } from "./support/access.mjs";
import { assertFitsWidth } from "./support/chromium.mjs";
import { figureTests, numbers, rewrite } from "./support/figures.mjs";

const figureTest = figureTests();

let lessons = 0;

/** Every figure on the page must run, and the page must pass axe-core and fit a phone. The themes take turns. */
function lessonTest(name, walk) {
  const colorScheme = lessons++ % 2 === 0 ? "light" : "dark";
  figureTest(name, async ({ page, site }) => {
    await page.emulateMedia({ colorScheme });
    await page.goto(`${site.url}tutorials/index.html`);
    await page.getByRole("link", { name }).click();
    await page.getByRole("button", { name: "Check" }).first().waitFor();
    for (const figure of await page.locator("relay-scope").all()) await figure.evaluate((element) => element.run());
    assert.equal(await page.locator(".notice.error").count(), 0);
    await walk((task) => taskOf(page, task), page);
    await assertAccessible(page);
    await assertFitsWidth(page, 390);
    assert.deepEqual(site.missed, []);
  });
}

async function taskOf(page, name) {
  const section = page.locator(`[data-task="${name}"]`);
  const figure = section.locator("relay-scope");
  const given = await figure.evaluate((element) => element.text);
  const verdict = async (outcome, words) => {
    await section.getByRole("button", { name: "Check" }).click();
    const output = section.locator(".verdict output:is([data-outcome=right], [data-outcome=wrong])");
    const text = await output.textContent();
    assert.equal(await output.getAttribute("data-outcome"), outcome, text);
    assert.match(text, words);
  };
  const settle = () => figure.evaluate((element) => element.run());
  return {
    figure,
    settle,
    isWrong: (words) => verdict("wrong", words),
    isRight: (words = /Right/) => verdict("right", words),
    /** Types the given text again, with these pairs replaced. */
    edit: (...pairs) =>
      rewrite(
        figure,
        pairs.reduce((text, [old, next]) => text.replace(old, next), given),
      ),
    async select(node) {
      await settle();
      await figure.evaluate((element, selection) => void Object.assign(element, { selection }), node);
      await figure.getByRole("heading", { name: node, exact: true }).waitFor();
    },
  };
}

figureTest("the inspector leads to the tutorials", async ({ page, site }) => {
  await page.goto(site.url);
  await page.getByRole("link", { name: "Tutorials" }).click();
  await page.getByRole("heading", { name: "Tutorials" }).waitFor();
  await assertAccessible(page);
  await page.getByRole("link", { name: "Reading Relay" }).click();
  await page.getByRole("link", { name: "Next: Every tensor of LeNet" }).waitFor();
});

lessonTest("Reading Relay", async (taskNamed, page) => {
  const layer = page.locator("relay-scope").first();
  assert.deepEqual(
    [await numbers(layer, "%0"), await numbers(layer, "%1")],
    [
      [1, -2, 8],
      [11, -1, 3],
    ],
  );
  const { edit, isWrong, isRight } = await taskNamed("above-the-mean");
  const [rows, last] = [["axis=[0]", "axis=[1]"], "subtract(%x, %0)"];
  await isWrong(/mean of each column/);
  await edit(rows);
  await isWrong(/negative values/);
  await edit(rows, [last, "nn.relu(%1)"]);
  await isWrong(/does not run, at line 3/);
  await edit([last, "%0"]);
  await isWrong(/shape \(1, 3\), and should be of shape \(2, 3\)/);
  await edit(rows, [last, "abs(subtract(%x, %0))"]);
  await isWrong(/gives 2, 1, 3, 4, 1, 3, and should give 0, 0, 3, 4, 0, 0/);
  await edit(rows, [last, "%1 = subtract(%x, %0);\n  nn.relu(%1)"]);
  await isRight();
  await edit(["axis=[0]", "axis=[-1]"], [last, "subtract(maximum(%x, %0), %0)"]);
  await isRight();
});

lessonTest("Every tensor of LeNet", async (taskNamed) => {
  const sparsest = await taskNamed("sparsest");
  await sparsest.isWrong(/of %4 is zero, and the network has \d+ tensors with more/);
  await sparsest.select("digit");
  await sparsest.isWrong(/given to the network/);
  await sparsest.select("%2");
  await sparsest.isRight(/of %2 is zero/);

  const { figure, settle, isWrong, isRight } = await taskNamed("doubt");
  let channel = 0;
  const zero = async (wanted) => {
    await settle();
    for (; channel < wanted; channel++) {
      await figure
        .locator(".tensor-panel [tabindex]:has(canvas), .tensor-panel canvas[tabindex]")
        .first()
        .press("PageDown");
      await figure.getByRole("button", { name: `Zero channel ${channel + 1}`, exact: true }).waitFor();
    }
    await figure.getByRole("button", { name: `Zero channel ${wanted}`, exact: true }).click();
  };
  await isWrong(/Nothing is zeroed/);
  await zero(3);
  await isWrong(/still .* sure.* went from 15.9 to/);
  await zero(12);
  await isRight(/Without 2 channels/);
  await zero(13);
  await zero(14);
  await isWrong(/That is 4 channels/);
});

lessonTest("Binding parameters by name", async (taskNamed) => {
  const { figure, edit, settle, isWrong, isRight } = await taskNamed("batch-norm");
  const bind = async (pairs) => {
    for (const [key, parameter] of Object.entries(pairs)) {
      await figure.getByLabel(`Bind bn.${key} to`).selectOption(parameter);
      await settle();
    }
  };
  await isWrong(/generated values.*: beta, gamma, mu, sigma2/);
  await bind({ weight: "beta", bias: "gamma", running_mean: "mu", running_var: "sigma2" });
  await isWrong(/gamma is the scale, and it holds bn.bias/);
  for (const pair of ["bn.weight → beta", "bn.bias → gamma"]) await figure.getByLabel(`Remove ${pair}`).click();
  await bind({ weight: "gamma", bias: "beta" });
  await isRight();
  await figure.getByRole("button", { name: "Reset" }).click();
  await settle();
  await edit(
    [/gamma/g, "bn.weight"],
    [/beta/g, "bn.bias"],
    [/%mu/g, "%bn.running_mean"],
    [/sigma2/g, "bn.running_var"],
  );
  await isRight();
});

lessonTest("Half a model, and extra outputs", async (taskNamed) => {
  const extra = await taskNamed("extra-output");
  const last = "nn.softmax(%17, axis=1)";
  await extra.isWrong(/should be a tuple of two/);
  await extra.edit([last, "(%17, %15)"]);
  await extra.isWrong(/before nn.softmax/);
  await extra.edit([last, `(${last}, %14)`]);
  await extra.isWrong(/before the ReLU/);
  await extra.edit([last, `%18 = ${last};\n  (%18, %15)`]);
  await extra.isRight();

  const half = await taskNamed("second-half");
  const type = "Tensor[(1, 400), float32]";
  await half.isWrong(/no input of shape \(1, 400\)/);
  await half.edit(["@main(", `@main(%row: ${type}, `]);
  await half.isWrong(/still reads digit/);
  await half.edit([/%digit: .*\]/, `%row: ${type}`], [/ {2}%0 = .*(?= {2}%10 =)/s, ""], ["(%9,", "(%row,"]);
  await half.isRight();
});

lessonTest("From ONNX to loops", async (taskNamed, page) => {
  const passes = page.locator('relay-scope[label="The passes"]');
  await passes.getByRole("button", { name: /^FuseOps/ }).click();
  await passes.getByText("Primitive=1").first().waitFor();
  const tir = page.locator('relay-scope[label^="Kernels"]').getByRole("region", { name: "TIR", exact: true });
  await tir.getByText("T_add").first().waitFor();
  await tir.getByLabel("Step of lowering").selectOption("Inlined");
  await tir.getByText("T_add").first().waitFor({ state: "detached" });
  const { edit, isWrong, isRight } = await taskNamed("one-kernel");
  const [unsigned, last] = [["nn.dense(%0,", "nn.dense(%x,"], "nn.relu(%1)"];
  await isWrong(/2 kernels: negative; nn.dense \+ nn.relu/);
  await edit(unsigned);
  await isWrong(/no longer the same/);
  await edit(unsigned, [last, "negative(nn.relu(%1))"]);
  await isWrong(/has negative values/);
  await edit(unsigned, [last, "nn.relu(negative(%1))"]);
  await isRight(/nn.dense \+ negative \+ nn.relu/);
  await edit(unsigned, [last, "negative(minimum(%1, 0f))"]);
  await isRight();
});

lessonTest("Hunting a NaN and a divergence", async (taskNamed) => {
  const find = await taskNamed("first-nan");
  await find.isWrong(/output only passes them on: its operand %10/);
  await find.select("%4");
  await find.isWrong(/%4 has no NaN/);
  await find.select("%5");
  await find.isRight(/its operands have none/);

  const mend = await taskNamed("mend-nan");
  await mend.isWrong(/not finite. It begins at %5/);
  for (const unsound of ["multiply(%1, 1f)", "divide(%1, add(%4, 1f))"]) {
    await mend.edit(["divide(%1, %4)", unsound]);
    await mend.isWrong(/scores have changed/);
  }
  await mend.edit(["sqrt(%3)", "sqrt(add(%3, 1e-5f))"]);
  await mend.isRight();
  await mend.edit(["divide(%1, %4)", "divide(%1, maximum(%4, 1e-12f))"]);
  await mend.isRight();

  const port = await taskNamed("divergence");
  await port.figure.getByRole("button", { name: "Go to the first difference" }).click();
  assert.equal(await port.figure.evaluate((element) => element.selection), "%7");
  await port.isWrong(/first node to differ is %7/);
  await port.edit(["add(%6, %3)", "add(%6, %5)"]);
  await port.isWrong(/first node to differ is %7/);
  await port.edit(["add(%6, %3)", "add(%4, %6)"]);
  await port.isRight();
});
