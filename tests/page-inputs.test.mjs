// Giving the inspector models, weights and inputs, in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { init, writeTensor, writeTensors } from "relayscope";
import { assertTensorClose, expectedTensors, externalModel, modelPath } from "./support/files.mjs";
import { annotated, download, dropFiles, editor, fileOf, pageTests, paste, pickFiles } from "./support/page.mjs";

const pageTest = pageTests();

const vector = (...values) => ({ dtype: "float32", shape: [values.length], data: Float32Array.from(values) });
const row = (page, name) =>
  page.getByRole("table", { name: "Parameters" }).getByRole("row", { name: new RegExp(`^${name} `) });
const sum = "def @main(%x: Tensor[(2), float32],\n  %y: Tensor[(2), float32]) {\n  add(%x, %y)\n}";

pageTest("a drawn digit gets its class, even small and in a corner", async (page) => {
  const predicts = (digit) => page.getByLabel("Predicted digit").filter({ hasText: digit }).waitFor();
  await predicts("3");
  const { x, y, width } = await page.getByLabel("Drawing pad").boundingBox();
  const stroke = async (...points) => {
    for (const [i, [across, down]] of points.entries()) {
      await page.mouse.move(x + across * width, y + down * width);
      if (i === 0) await page.mouse.down();
    }
    await page.mouse.up();
  };
  await stroke([0.05, 0.05], [0.4, 0.05], [0.2, 0.5]);
  await predicts("7");
  await page.getByRole("button", { name: "Clear" }).click();
  await predicts("–");
  await stroke([0.35, 0.15], [0.25, 0.55], [0.75, 0.55]);
  await stroke([0.62, 0.15], [0.6, 0.9]);
  await predicts("4");
});

pageTest("a dropped model, blob and input give TVM's values; a blob that fits nothing says so", async (page) => {
  await dropFiles(page, ["net-input.npy", "net.relay", "net.params"].map(modelPath));
  await page.getByText("Ran 14 nodes").waitFor();
  assertTensorClose(await download(page, "output"), (await expectedTensors("net-tensors")).output);
  await row(page, "v_param_1").getByText("_param_1 in net.params").waitFor();
  assert.equal(await page.getByText("generated").count(), 0);

  await pickFiles(page, modelPath("net-built.params"));
  assert.match(await page.getByRole("alert").textContent(), /net-built\.params is not used/);
  await page.getByLabel("Remove net-built.params").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
});

pageTest(
  "ONNX is shown as read-only Relay, with its external data, and closing it brings the text back",
  async (page) => {
    await paste(page, sum);
    await pickFiles(page, [externalModel, `${externalModel}.data`]);
    await editor(page).getByText("negative").waitFor();
    assert.equal(await editor(page).getAttribute("aria-readonly"), "true");
    assert.deepEqual([...(await download(page, "output", "y")).data], [-1, -2, -3]);
    await page.getByLabel("Close external.onnx").click();
    await editor(page).getByText("add").waitFor();

    await pickFiles(page, modelPath("conv-relu-pool.onnx"));
    await editor(page).getByText("nn.conv2d").waitFor();
    await paste(page, "def @main() { add(1f, 2f) }");
    await annotated(page, "output", "scalar", "3");
  },
);

pageTest("files are fetched from typed URLs, and one that is not there is reported", async (page) => {
  await page.route("**/remote/*", (route) =>
    route.fulfill({ body: readFileSync(modelPath(route.request().url().split("/").at(-1))) }),
  );
  const fetchAll = async (...paths) => {
    await page.getByRole("button", { name: "From URLs" }).click();
    await page.getByLabel("URLs of a model").fill(paths.map((path) => page.url() + path).join("\n"));
    await page.getByRole("button", { name: "Fetch" }).click();
  };
  await fetchAll("absent.onnx");
  assert.match(await page.getByRole("alert").textContent(), /absent\.onnx.*404/);
  await fetchAll("remote/net.relay", "remote/net.params");
  await page.getByText("Ran 14 nodes").waitFor();
  await row(page, "input").getByText("generated").waitFor();
});

pageTest("names are mapped by hand, and inputs typed or given as arrays", async (page) => {
  await init();
  await paste(page, sum);
  await page.getByText("2 generated").waitFor();
  await pickFiles(page, fileOf("other.npz", writeTensors({ first: vector(1, 2), long: vector(1, 2, 3) }, "npz")));
  await page.getByText("fits no parameter").waitFor();
  await page.getByLabel("Bind first to").selectOption("y");
  await row(page, "y").getByText("first in other.npz").waitFor();

  await page.getByLabel("Set x").click();
  await page.getByLabel("Numbers").fill("10 20 30");
  await page.getByRole("button", { name: "Use", exact: true }).click();
  assert.match(await page.getByRole("dialog").getByRole("alert").textContent(), /takes 2 numbers.*there are 3/);
  await page.getByLabel("Numbers").fill("[10, 20]");
  await page.getByRole("button", { name: "Use", exact: true }).click();
  await annotated(page, "output", "2", "11 … 22");

  await page.getByLabel("Set x").click();
  await page.getByLabel("A .npy file").setInputFiles(fileOf("any.npy", writeTensor(vector(100, 200))));
  await annotated(page, "output", "2", "101 … 202");
});

pageTest("an image is cropped, laid out and normalised", async (page) => {
  await paste(page, "def @main(%image: Tensor[(1, 3, 2, 2), float32]) {\n  copy(%image)\n}");
  await page.getByText("1 generated").waitFor();
  // Orange and blue columns, between white ones that the crop leaves out.
  const png = await page.evaluate(async () => {
    const context = new OffscreenCanvas(4, 2).getContext("2d");
    for (const [x, colour] of ["#fff", "#ff8000", "#0000ff", "#fff"].entries()) {
      context.fillStyle = colour;
      context.fillRect(x, 0, 1, 2);
    }
    return [...new Uint8Array(await (await context.canvas.convertToBlob()).arrayBuffer())];
  });
  await pickFiles(page, fileOf("stripes.png", png));
  await page.getByLabel("stripes.png, resized").waitFor();
  await page.getByLabel("Normalisation").selectOption("ImageNet mean and deviation");
  await page.getByRole("button", { name: "Use", exact: true }).click();
  await page.getByText("1 given").waitFor();
  const plane = (left, right, mean, deviation) =>
    [left, right, left, right].map((level) => (level / 255 - mean) / deviation);
  const data = [...plane(255, 0, 0.485, 0.229), ...plane(128, 0, 0.456, 0.224), ...plane(0, 255, 0.406, 0.225)];
  assertTensorClose(await download(page, "output"), { dtype: "float32", shape: [1, 3, 2, 2], data });
});
