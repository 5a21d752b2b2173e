// The logic of the inspector's tensor views, without a DOM.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { importBundled } from "./support/bundle.mjs";
import { floats } from "./support/programs.mjs";

const modules = "axes geometry largest numbers paint settings sheet subject";
const logic = await importBundled(
  "web/logic/colours.ts",
  ...modules.split(" ").map((name) => `web/tensor/logic/${name}.ts`),
);

describe("numbers", () => {
  it("have the fewest digits that identify them", () => {
    // As NumPy prints them.
    const singles = [0.1, 1 / 3, 1e-45, 3.4028235e38, 16777216, -0, Number.NaN, -Infinity];
    assert.deepEqual(
      singles.map((_, i) => logic.exactElement(floats([8], singles), i)),
      ["0.1", "0.33333334", "1e-45", "3.4028235e+38", "16777216", "-0", "NaN", "-∞"],
    );
    const halves = { dtype: "float16", shape: [3], data: Uint16Array.of(0x2e66, 0x3555, 0x0001) };
    assert.deepEqual(
      [0, 1, 2].map((i) => logic.exactElement(halves, i)),
      ["0.1", "0.3333", "6e-8"],
    );
    const wide = { dtype: "int64", shape: [], data: BigInt64Array.of(2n ** 53n + 1n) };
    assert.equal(logic.exactElement(wide, 0), "9007199254740993");
  });

  it("differ by nothing where they are unchanged, and exactly in 64 bits", () => {
    const [after, before] = [floats([3], [NaN, Infinity, 5]), floats([3], [NaN, Infinity, 7])];
    assert.deepEqual([...logic.difference(after, before).data], [0, 0, -2]);
    const wide = (value) => ({ dtype: "int64", shape: [], data: BigInt64Array.of(value) });
    assert.equal(logic.difference(wide(2n ** 60n + 1n), wide(2n ** 60n)).data[0], 1);
  });

  it("are ranked", () => {
    const scores = [1, 5, NaN, 5, -2, 9];
    assert.deepEqual(
      logic.largest(6, (i) => scores[i], 4),
      [2, 5, 1, 3],
    );
  });
});

describe("a layout", () => {
  it("joins a block to its axis, and must fit the shape", () => {
    const channels = logic.axisNamed(logic.layoutAxes("NCHW4c", [1, 2, 3, 5, 4]), "C");
    assert.deepEqual([channels.extent, logic.offsetAlong(channels, 6), logic.coordinateOn(channels, 62)], [8, 62, 6]);
    for (const layout of ["NCHW8c", "NCHW", "NCHWW", "NCHW4x", "NC-HW"]) {
      assert.equal(logic.layoutAxes(layout, [1, 2, 3, 5, 4]), undefined);
    }
  });
});

describe("a sheet", () => {
  const sheetOf = (shape, offset = 0) => logic.sheetThrough(logic.arrange(logic.plainAxes(shape)), offset);

  function pixelsOf(values, sheet, width, height) {
    const geometry = { cellWidth: width / sheet.width, cellHeight: height / sheet.height, across: 1, label: 0 };
    const pixels = new Int32Array(width * height);
    const picture = { values, sheet, scale: logic.scaleOf({ min: 0, max: 1 }) };
    logic.paint(
      pixels,
      width,
      picture,
      { ...geometry, pitchX: width, pitchY: height },
      { left: 0, top: 0, width, height },
      1,
    );
    return [...pixels].map((pixel) => pixel && [pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255]);
  }

  it("is a slice of any rank, moved through by keys", () => {
    const sheet = sheetOf([2, 3, 4, 5], 119);
    assert.deepEqual([logic.cellOf(sheet, 87), logic.cellOf(sheet, 27)], [{ tile: 1, row: 1, column: 2 }, undefined]);
    assert.deepEqual(
      ["ArrowUp", "ArrowRight", "Home", "PageDown", "a"].map((key) => logic.afterKey(sheet, sheet.tiles, 87, key)),
      [82, 88, 85, 107, undefined],
    );
  });

  it("finds each cell where it is drawn", () => {
    const sheet = sheetOf([7, 3, 4]);
    const geometry = logic.measure(sheet, 300, 200, 1);
    for (let offset = 0; offset < 84; offset++) {
      const { left, top, width, height } = logic.boxOf(geometry, logic.cellOf(sheet, offset));
      assert.equal(
        logic.offsetOfCell(sheet, logic.cellAt(sheet, geometry, left + width / 2, top + height / 2)),
        offset,
      );
    }
  });

  it("is painted cell by cell, leaving the end of a wrapped axis empty", () => {
    const [dark, light] = [logic.sequential(0), logic.sequential(1)];
    const row = [dark, dark, light, light];
    assert.deepEqual(pixelsOf([0, 1, Infinity, NaN], sheetOf([2, 2]), 4, 4).slice(0, 12), [
      ...row,
      ...row,
      ...[logic.INFINITY_COLOUR, logic.INFINITY_COLOUR, logic.NAN_COLOUR, logic.NAN_COLOUR],
    ]);
    assert.deepEqual(pixelsOf(Array(17).fill(1), sheetOf([17]), 8, 3), [...Array(17).fill(light), ...Array(7).fill(0)]);
  });

  it("never loses a NaN among cells that share a pixel", () => {
    for (let offset = 0; offset < 23 * 31; offset++) {
      const pixels = pixelsOf(
        Array(23 * 31)
          .fill(1)
          .with(offset, NaN),
        sheetOf([23, 31]),
        4,
        3,
      );
      assert.equal(pixels.filter((pixel) => String(pixel) === String(logic.NAN_COLOUR)).length, 1, `at ${offset}`);
    }
  });
});

describe("settings", () => {
  it("keep the mode and place from node to node, but not the layout", () => {
    const view = { "tensor.node": "%1", "tensor.layout": "NHWC", "tensor.mode": "table" };
    assert.equal(logic.readSettings(view, "%1").layout, "NHWC");
    const { layout, mode, field } = logic.readSettings(
      { ...view, ...logic.viewChange(view, "%2", { field: "1" }) },
      "%2",
    );
    assert.deepEqual([layout, mode, field], ["", "table", "1"]);
  });

  it("pick a field and a step, whatever a link says", () => {
    const history = [1, 2, 3].map((step) => [floats([], [step]), [floats([], [-step])]]);
    const reading = { item: {}, value: history[2], history };
    const picked = (field, step) => logic.subjectOf(reading, field, step, "difference").shown.data[0];
    assert.deepEqual([picked("", ""), picked("1", "0"), picked("99", "-4"), picked("x", "1.5")], [3, -1, -1, 2]);
  });
});
