// Parts of workspaces that need no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { importBundled } from "./support/bundle.mjs";

const { changedSpan, Shelf } = await importBundled("web/logic/spans.ts", "web/workspaces/shelf.ts");

test("a change is found exactly, wherever it is in a long text", () => {
  const length = fc.oneof(fc.nat(3000), fc.constantFrom(0, 1023, 1024, 1025, 2048));
  const property = fc.property(length, length, (start, end) => {
    const around = (middle) => "a".repeat(start) + middle + "b".repeat(end);
    assert.deepEqual(changedSpan(around("x"), around("yz")), { start, end });
    assert.deepEqual(changedSpan(around(""), around("y")), { start, end });
    assert.deepEqual(changedSpan("a".repeat(start), "a".repeat(start + end)), { start, end: 0 });
  });
  fc.assert(property, { seed: 1 });
});

test("the list is that of the latest reading, when two overlap", async () => {
  globalThis.navigator ??= {};
  globalThis.BroadcastChannel = class {};
  const readings = [[], [{ id: "since deleted", standing: "kept", time: 0 }], []];
  const shelf = new Shelf(Promise.resolve({ getAll: async () => readings.shift() }));
  await shelf.ready;
  await Promise.all([shelf.refresh(), shelf.refresh()]);
  assert.deepEqual([readings, shelf.all.value], [[], []]);
});
