// The classes with the highest scores.
import type { Tensor } from "relayscope";
import type { Pointing } from "./heatmap.js";
import { type Axis, movedTo } from "./logic/axes.js";
import { largest } from "./logic/largest.js";
import { exactElement, numbersOf, range, shortNumber } from "./logic/numbers.js";

const SHOWN = 10;

export function Scores({ tensor, classes, pointing }: { tensor: Tensor; classes: Axis; pointing: Pointing }) {
  const offsetOf = (place: number) => movedTo(pointing.cursor, classes, place);
  const scores = range(classes.extent).map((place) => numbersOf(tensor)[offsetOf(place)]);
  const top = largest(scores.length, (place) => scores[place], SHOWN);
  const total = scores.reduce((sum, score) => sum + score, 0);
  const areChances =
    scores.every((score) => score >= 0) && Math.abs(total - 1) < 0.02 && tensor.dtype.includes("float");
  const finite = top.map((place) => scores[place]).filter(Number.isFinite);
  const [low, high] = [Math.min(0, ...finite), areChances ? 1 : Math.max(...finite)];
  return (
    <ol class="tensor-scores" aria-label="Top classes" onPointerLeave={() => pointing.onHover(undefined)}>
      {top.map((place, rank) => (
        <li key={rank}>
          <button
            type="button"
            title={exactElement(tensor, offsetOf(place))}
            aria-current={offsetOf(place) === pointing.cursor}
            onPointerMove={() => pointing.onHover(offsetOf(place))}
            onClick={() => pointing.onPick(offsetOf(place))}
          >
            <b>{place}</b>{" "}
            <span class="tensor-bar">
              <span style={{ width: `${Math.min(100, (100 * (scores[place] - low)) / (high - low) || 0)}%` }} />
            </span>
            <span>{areChances ? `${(100 * scores[place]).toFixed(1)}%` : shortNumber(scores[place])}</span>
          </button>
        </li>
      ))}
    </ol>
  );
}
