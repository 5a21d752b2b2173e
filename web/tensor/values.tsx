// A tensor's values in the chosen mode, with the controls that choose what is seen.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Tensor } from "relayscope";
import type { RunReader } from "../panels.js";
import { Menu, Segments } from "../ui/choices.js";
import { HowMade } from "./explanation.js";
import { Heatmap, type Pointing } from "./heatmap.js";
import { onMovingKey } from "./hooks.js";
import { type Axis, indexAt, indexText, offsetAt } from "./logic/axes.js";
import {
  channelAxis,
  cursorOf,
  type Display,
  displayOf,
  heldAxes,
  layoutChoices,
  NO_LAYOUT,
  sheetFor,
} from "./logic/display.js";
import { exactElement, numbersOf } from "./logic/numbers.js";
import { scaleOf } from "./logic/paint.js";
import type { Reading } from "./logic/reading.js";
import type { Settings } from "./logic/settings.js";
import { afterKey } from "./logic/sheet.js";
import type { Subject } from "./logic/subject.js";
import { Scores } from "./scores.js";
import { axisTitle, Slicer } from "./sliders.js";
import { ColourBar, Summary } from "./summary.js";
import { ValueTable } from "./table.js";

const MODES = { scores: "Top classes", maps: "Maps", heatmap: "Heatmap", table: "Table" };
const TALLEST = 344;
const MOST_ZOOM = 1024;

export interface ValuesProps {
  reader: RunReader;
  reading: Reading;
  subject: Subject;
  settings: Settings;
  onChange(change: Partial<Settings>): void;
  actions(along: Axis, cursor: number): ComponentChildren;
}

export function Values({ reader, reading, subject, settings, onChange, actions }: ValuesProps) {
  const { shown } = subject;
  const { shape } = shown;
  const display = useMemo(
    () => displayOf(reading, shown, settings),
    [reading.flow, reading.item, String(shape), shown.layout?.layout, settings.layout, settings.rows, settings.columns],
  );
  const [hover, setHover] = useState<{ offset: number; shape: string }>();
  const mode = display.modes.find((name) => name === settings.mode) ?? display.modes[0];
  const cursor = cursorOf(display, shown, settings.at);
  const hovered = hover?.shape === String(shape) ? hover.offset : undefined;
  const sheet = sheetFor(display, mode, cursor);
  const { stats } = shown;
  const values = numbersOf(shown);
  const scale = scaleOf(stats, subject.version === "difference");
  const zoom = Math.min(Math.max(Number(settings.zoom) || 1, 1), MOST_ZOOM);
  const onZoom = (factor: number) =>
    onChange({ zoom: String(Number(Math.min(Math.max(zoom * factor, 1), MOST_ZOOM).toPrecision(3))) });
  const onPick = (offset: number) => {
    setHover(undefined);
    onChange({ at: String(indexAt(shape, offset)) });
  };
  const pointing: Pointing = {
    cursor,
    hovered,
    onPick,
    onHover: (offset) =>
      offset !== hovered && setHover(offset === undefined ? offset : { offset, shape: String(shape) }),
    onKeyDown: onMovingKey((key) => afterKey(sheet, display.tiles, cursor, key), onPick),
  };
  const isMap = mode === "maps" || mode === "heatmap";
  return (
    <>
      <div class="tensor-row">
        <Segments
          label="Mode"
          options={display.modes.map((name) => [name, MODES[name]])}
          value={mode}
          onChange={(name) => onChange({ mode: name === display.modes[0] ? "" : name, zoom: "" })}
        />
        {isMap && <Zoom zoom={zoom} onZoom={onZoom} />}
        <AxisMenus display={display} rank={shape.length} onChange={onChange} />
      </div>
      <Slicer axes={heldAxes(display, sheet, mode)} cursor={cursor} onPick={onPick} />
      {mode === "scores" && <Scores tensor={shown} classes={display.columns} pointing={pointing} />}
      {mode === "table" && <ValueTable tensor={shown} {...{ sheet, scale, pointing }} tallest={TALLEST} />}
      {isMap && (
        <Heatmap
          label={`${mode === "maps" ? "Feature maps" : "Heatmap"}. The arrow keys move between elements.`}
          {...{ values, sheet, scale, pointing, zoom, onZoom }}
          tallest={TALLEST}
          anchor={cursor}
          onOpen={() => (mode === "maps" ? onChange({ mode: "heatmap", zoom: "" }) : onZoom(2))}
        />
      )}
      <div class="tensor-row tensor-under">
        <Readout reading={reading} subject={subject} offset={hovered ?? cursor} />
        {mode !== "scores" && <ColourBar scale={scale} stats={stats} />}
      </div>
      {subject.hasTerms && (
        <HowMade key={reading.item.name} reader={reader} reading={reading} index={indexAt(shape, hovered ?? cursor)} />
      )}
      <Summary
        stats={stats}
        size={values.length}
        onFind={(test) => onPick(Array.prototype.findIndex.call(values, test))}
      />
      {actions(channelAxis(display), cursor)}
    </>
  );
}

function Zoom({ zoom, onZoom }: { zoom: number; onZoom(factor: number): void }) {
  return (
    <fieldset class="segments" aria-label="Zoom">
      <button type="button" aria-label="Zoom out of the tensor" disabled={zoom <= 1} onClick={() => onZoom(0.5)}>
        −
      </button>
      <button type="button" aria-label="Zoom into the tensor" onClick={() => onZoom(2)}>
        +
      </button>
    </fieldset>
  );
}

function AxisMenus({ display, rank, onChange }: { display: Display; rank: number } & Pick<ValuesProps, "onChange">) {
  const { found, layout, axes, rows, columns } = display;
  const layoutText = (name: string) =>
    name === "" ? "None" : name === found.layout && !found.source ? `${name} (a guess)` : name;
  const choices = axes.filter(({ extent }) => extent > 1).map((axis) => [axis.name, axisTitle(axis)] as const);
  // Choosing the axis that the other menu has swaps the two.
  const choose = (rowsName: string, columnsName: string) => onChange({ rows: rowsName, columns: columnsName });
  return (
    <>
      <Menu
        label="Layout"
        options={layoutChoices(found.layout, rank).map((name) => [name || NO_LAYOUT, layoutText(name)])}
        value={layout}
        onChange={(name) => onChange({ layout: name, rows: "", columns: "" })}
      />
      {layout === NO_LAYOUT && (
        <>
          <Menu
            label="Rows"
            options={choices}
            value={rows.name}
            onChange={(name) => choose(name, name === columns.name ? rows.name : columns.name)}
          />
          <Menu
            label="Columns"
            options={choices}
            value={columns.name}
            onChange={(name) => choose(name === rows.name ? columns.name : rows.name, name)}
          />
        </>
      )}
    </>
  );
}

export function Readout({ reading, subject, offset }: Pick<ValuesProps, "reading" | "subject"> & { offset: number }) {
  const { shown, stored, version, versions } = subject;
  const { quantization, real } = reading;
  const isQuantised = versions.includes("real") && (version === "stored" || version === "real");
  // The nearest element of a scale or zero point is the one that is broadcast to this place.
  const at = (tensor: Tensor) => exactElement(tensor, offsetAt(tensor.shape, indexAt(stored.shape, offset)));
  return (
    <output class="tensor-readout" aria-label="Element">
      {shown.shape.length > 0 && `${indexText(shown.shape, offset)} = `}
      <b>{exactElement(shown, offset)}</b>
      {isQuantised && quantization && (
        <small title={`The scale and zero point are those of ${quantization.source}`}>
          {" "}
          ({at(stored)} − {at(quantization.zeroPoint)}) × {at(quantization.scale)}
          {version === "stored" && real && !Array.isArray(real) && ` = ${at(real)}`}
        </small>
      )}
    </output>
  );
}
