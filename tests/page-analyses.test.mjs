// A long analysis in the inspector, in real Chromium.
import { assertAccessible } from "./support/access.mjs";
import { click, pageTests, paste } from "./support/page.mjs";

const pageTest = pageTests();

/** A run only makes views of the large tensor, but an analysis reads each of them, which takes far longer than this test. */
const slowToAnalyse = `def @loop(%i: int32) -> int32 {
  let %wide = broadcast_to(cast(%i, dtype="float32"), shape=[2048, 2048]);
  if (less(%i, 5000)) { @loop(add(%i, 1)) } else { %i }
}
def @main(%x: Tensor[(2), float32]) { (exp(%x), @loop(0)) }`;

pageTest("a long analysis can be cancelled and started again, and gives way to an edit", async (page) => {
  await paste(page, slowToAnalyse);
  await page
    .getByText(/^Ran \d+ nodes/)
    .filter({ hasNotText: "19" })
    .waitFor();
  await click(page, /^Health/);
  const progress = page.getByRole("progressbar", { name: "Progress of the analysis" });
  await progress.waitFor();
  await assertAccessible(page);
  await page.locator(".analysis-status").getByRole("button", { name: "Cancel" }).click();
  await page.getByText("The analysis was cancelled.").waitFor();
  await click(page, "Start again");
  await progress.waitFor();
  await paste(page, "def @main(%x: Tensor[(2), float32]) { exp(%x) }");
  await page.getByText("Every value is finite.").waitFor();
});
