// axe-core's checks of a page once it is at rest.
import assert from "node:assert/strict";
import axe from "axe-core";

export async function assertAccessible(page) {
  // What is busy fades, and would fail for its contrast.
  await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate(async () => {
    const roots = [document, ...Array.from(document.querySelectorAll("relay-scope"), (figure) => figure.shadowRoot)];
    await Promise.allSettled(roots.flatMap((root) => root.getAnimations()).map((animation) => animation.finished));
    return globalThis.axe.run({ preload: false });
  });
  assert.ok(passes.some(({ id }) => id === "color-contrast"));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
    [],
  );
}
