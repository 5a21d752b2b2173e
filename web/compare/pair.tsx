// One row's two tensors and their difference, side by side under one cursor.
import { useMemo, useState } from "preact/hooks";
import type { ComparisonRow } from "relayscope";
import { ReproduceButton } from "../diagnosis/reproduce.js";
import { briefNumber } from "../logic/numbers.js";
import { sentence } from "../logic/words.js";
import type { Described } from "../panels.js";
import { Heatmap, type Pointing } from "../tensor/heatmap.js";
import { onMovingKey } from "../tensor/hooks.js";
import { indexAt, indexText, offsetAt } from "../tensor/logic/axes.js";
import { displayOf, heldAxes, sheetFor } from "../tensor/logic/display.js";
import { Flow } from "../tensor/logic/flow.js";
import { exactElement, numbersOf, shortNumber } from "../tensor/logic/numbers.js";
import { scaleOf } from "../tensor/logic/paint.js";
import { readSettings } from "../tensor/logic/settings.js";
import { afterKey } from "../tensor/logic/sheet.js";
import { Slicer } from "../tensor/sliders.js";
import { ColourBar } from "../tensor/summary.js";
import { LinkButton } from "../ui/buttons.js";
import { Segments } from "../ui/choices.js";
import { useLatest, useOutcome } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";

const TITLES = ["Ours", "Reference", "Difference"];
const TALLEST = 150;

function remarksOn(
  { name, key, kernel, covers, note, reason, reading, own, ok, verdict, size }: ComparisonRow,
  noun: string,
): string {
  const remarks = [
    (kernel ?? key) !== name && `Against ${kernel ?? key}.`,
    reason && sentence(reason),
    note && sentence(note),
    covers.length > 1 && `It answers for ${covers.length} ${noun}s, from ${covers[0]} on.`,
    reading.theirLayout && `Theirs was ${reading.theirLayout}.`,
    reading.real && "In real values.",
    own &&
      size > 0 &&
      (!ok || verdict === "inherited") &&
      `On their inputs it ${own.maxAbs === 0 ? "is the same" : `is off by ${briefNumber(own.maxAbs)}`}.`,
  ];
  return remarks.filter(Boolean).join(" ");
}

export function Pair({ store, run, row }: ViewProps & { run: number; row: ComparisonRow }) {
  const isCurrent = store.runs.latest.value?.id === run && !store.comparing.busy.value;
  const read = async () => ({ row, tensors: await store.engine.call("comparedTensors", { run, row }) });
  const { value, error } = useLatest(
    useOutcome(() => (row.size > 0 && isCurrent ? read() : undefined), [row, isCurrent]),
  );
  return (
    <section class="compare-pair" aria-label="Both tensors">
      <div class="compare-heading">
        <h3>{row.tensor}</h3>
        <p class="label">{remarksOn(row, store.noun.value)}</p>
        {row.size > 0 && store.selected.value?.role === "node" && (
          <ReproduceButton
            name={row.name}
            cut={(controls, format) => store.engine.analyse("reproduceRow", { run, row, format }, controls)}
          />
        )}
      </div>
      {error !== undefined && row.size > 0 && <p class="drawer-note">{sentence(error)}</p>}
      {value && value.row.name === row.name && row.size > 0 && <Maps store={store} {...value} />}
    </section>
  );
}

function Maps({ store, row, tensors }: ViewProps & { row: ComparisonRow; tensors: Described[] }) {
  const [{ shape }, items, view] = [tensors[0], store.shownItems.value, store.view.value];
  const settings = readSettings(view, row.node);
  const display = useMemo(() => {
    const flow = new Flow(items);
    return displayOf({ flow, item: flow.item(row.name) ?? flow.item(row.node) ?? items[0] }, tensors[0], settings);
  }, [tensors, settings.layout, settings.rows, settings.columns]);
  const [hover, setHover] = useState<{ offset: number; tensors: Described[] }>();
  const hovered = hover?.tensors === tensors ? hover.offset : undefined;
  const hasMaps = display.tiles.extent > 1;
  const mode = hasMaps && view["compare.mode"] !== "heatmap" ? "maps" : "heatmap";
  const at = settings.at === "" ? [] : settings.at.split(",").map(Number);
  const cursor = offsetAt(shape, at.length === shape.length ? at : row.worst.at);
  const sheet = sheetFor(display, mode, cursor);
  const onPick = (offset: number) => {
    setHover(undefined);
    store.setView({ "tensor.at": String(indexAt(shape, offset)) });
  };
  const pointing: Pointing = {
    cursor,
    hovered,
    onPick,
    onHover: (offset) => offset !== hovered && setHover(offset === undefined ? offset : { offset, tensors }),
    onKeyDown: onMovingKey((key) => afterKey(sheet, display.tiles, cursor, key), onPick),
  };
  const stats = tensors.map(({ stats }) => stats);
  // One scale for both sides, so that a colour means the same in each.
  const ends = stats.slice(0, 2).flatMap(({ min, max }) => (Number.isNaN(min) ? [] : [min, max]));
  const shared = scaleOf(ends.length > 0 ? { min: Math.min(...ends), max: Math.max(...ends) } : stats[0]);
  const scales = [shared, shared, scaleOf(stats[2], true)];
  const offset = hovered ?? cursor;
  return (
    <>
      <div class="compare-maps">
        {tensors.map((tensor, i) => (
          <figure key={TITLES[i]}>
            <figcaption class="clipped">
              {TITLES[i]}{" "}
              <output aria-label={TITLES[i]} aria-live="off">
                {i < 2 ? exactElement(tensor, offset) : shortNumber(numbersOf(tensor)[offset])}
              </output>
            </figcaption>
            <Heatmap
              label={`${TITLES[i]}, as a map. The arrow keys move between elements.`}
              {...{ sheet, pointing }}
              values={numbersOf(tensor)}
              scale={scales[i]}
              tallest={TALLEST}
              anchor={cursor}
            />
            <ColourBar scale={scales[i]} stats={stats[i]} />
          </figure>
        ))}
      </div>
      <div class="compare-bar">
        {hasMaps && (
          <Segments
            label="Channels to show"
            options={[
              ["maps", "All maps"],
              ["heatmap", "One map"],
            ]}
            value={mode}
            onChange={(chosen) => store.setView({ "compare.mode": chosen })}
          />
        )}
        <output aria-label="Index">{indexText(shape, offset)}</output>
        <LinkButton onClick={() => onPick(offsetAt(shape, row.worst.at))}>Go to the worst element</LinkButton>
      </div>
      <Slicer axes={heldAxes(display, sheet, mode)} cursor={cursor} onPick={onPick} />
    </>
  );
}
