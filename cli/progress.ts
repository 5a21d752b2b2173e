// A progress bar on standard error, for a terminal, shown only once a run or an analysis has taken a while.
import type { AnalysisControls } from "relayscope";
import { stderr } from "./terminal.js";

const quietMilliseconds = 500;
const frameMilliseconds = 80;

class ProgressBar {
  private nextFrame = performance.now() + quietMilliseconds;
  private isShown = false;

  update(done: number, total: number, phase = ""): void {
    if (performance.now() < this.nextFrame) return;
    this.nextFrame = performance.now() + frameMilliseconds;
    this.isShown = true;
    const count = ` ${done}/${total}${phase && ` ${phase}`}`;
    const width = Math.max(0, Math.min(40, stderr.columns - count.length - 1));
    const filled = Math.round(width * Math.min(1, done / Math.max(total, 1)));
    stderr.overwrite([
      { text: "━".repeat(filled), style: "cyan" },
      { text: "─".repeat(width - filled), style: "dim" },
      count,
    ]);
  }

  clear(): void {
    if (this.isShown) stderr.overwrite("");
  }
}

type OnProgress = (progress: { done: number; total: number; phase?: string }) => void;

export async function withProgress<Result>(run: (onProgress: OnProgress | undefined) => Promise<Result>) {
  const bar = new ProgressBar();
  try {
    return await run(stderr.isInteractive ? ({ done, total, phase }) => bar.update(done, total, phase) : undefined);
  } finally {
    bar.clear();
  }
}

export function analyseWithProgress<Result>(analyse: (controls: AnalysisControls) => Promise<Result>) {
  return withProgress((onProgress = () => {}) => analyse({ onProgress }));
}
