// The graph panel: joins the run's items, the view's settings and the selection to the drawing.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Item, PanelProps } from "../panels.js";
import { Canvas } from "./canvas.js";
import { colourBy, modeOf } from "./colouring.js";
import { IconButton, LegendBar, ModeMenu, SearchBox } from "./controls.js";
import { exportSvg } from "./export.js";
import { closedByUser, openGroups, setAllGroups, setGroups } from "./folding.js";
import { describe } from "./labels.js";
import { layOut } from "./layout.js";
import { type Direction, Stepper } from "./navigation.js";
import { type Graph, groupsAround, isGroup, type Part } from "./parts.js";
import { buildGraph, isAnotherModel, sameStructure } from "./structure.js";

/** The graph, built again only when its structure changes, and a count of the models that have been shown. */
function useGraph(items: readonly Item[]): { graph: Graph; model: number } {
  const last = useRef<{ items: readonly Item[]; graph: Graph; model: number }>(undefined);
  const before = last.current;
  if (before && (before.items === items || sameStructure(before.items, items))) {
    last.current = { ...before, items };
  } else {
    const model = before ? before.model + Number(isAnotherModel(before.items, items)) : 0;
    last.current = { items, graph: buildGraph(items), model };
  }
  return last.current;
}

function GraphView({ items, selection, onSelect, view, onView }: PanelProps) {
  const panel = useRef<HTMLDivElement>(null);
  const { graph, model } = useGraph(items);
  const itemsByName = useMemo(() => new Map(items.map((item) => [item.name, item])), [items]);
  const open = useMemo(
    () => openGroups(graph, view),
    [graph, view["graph.groups"], view["graph.open"], view["graph.closed"]],
  );
  const layout = useMemo(() => layOut(graph, open, itemsByName), [graph, open]);
  const mode = modeOf(view["graph.colour"]);
  const colouring = useMemo(() => colourBy(mode, graph, itemsByName), [mode, graph, itemsByName]);
  const look = { items: itemsByName, colouring, selection };

  const selectedItem = selection === undefined ? undefined : itemsByName.get(selection);
  const selected = selectedItem && graph.partOf.get(selectedItem.name);
  const closedAround = selected ? groupsAround(selected).filter((group) => !open.has(group)) : [];
  const focus = useMemo(() => {
    if (!selected) return undefined;
    return { box: layout.boxOf(selected), sources: new Set(selected.operands.map((part) => layout.boxOf(part).part)) };
  }, [layout, selected]);

  // A node that is chosen is shown. One that was chosen already, as in a link, stays in a group closed on purpose.
  const [calls, setCalls] = useState(0);
  const summons = selected && `${calls} ${selection}`;
  const firstSummons = useRef({ model: -1, summons });
  if (firstSummons.current.model !== model) firstSummons.current = { model, summons };
  const [answered, setAnswered] = useState<string>();
  useLayoutEffect(() => {
    const staysClosed =
      summons === firstSummons.current.summons && closedAround.some((group) => closedByUser(view, group));
    if (closedAround.length > 0 && !staysClosed) onView(setGroups(view, closedAround, true));
  }, [summons, model]);
  const isShown = closedAround.length === 0;
  useLayoutEffect(() => {
    if (isShown) setAnswered(summons);
  }, [summons, isShown]);
  const summon = (name: string) => {
    if (name === selection) setCalls(calls + 1);
    else onSelect(name);
  };

  const stepper = useMemo(() => {
    let made: Stepper | undefined;
    return () => (made ??= new Stepper(items, graph));
  }, [graph]);
  const step = (direction: Direction) => {
    const next = selectedItem ? stepper().step(selectedItem.name, direction) : items[0].name;
    if (next !== undefined) summon(next);
  };
  const toggle = (group: Part) => onView(setGroups(view, [group], !open.has(group)));
  const toggleAtSelection = () => {
    const part = focus?.box.part;
    const group = part && (isGroup(part) ? part : groupsAround(part).at(0));
    if (group) toggle(group);
  };
  const hasGroups = useMemo(() => graph.parts.some(isGroup), [graph]);

  return (
    <div class="graph" ref={panel}>
      <div class="graph-tools">
        <SearchBox items={items} selection={selection} onSelect={summon} />
        <ModeMenu mode={mode} onChange={(colour) => onView({ "graph.colour": colour })} />
        {hasGroups && <IconButton label="Open all groups" onClick={() => onView(setAllGroups(true))} />}
        {hasGroups && <IconButton label="Close all groups" onClick={() => onView(setAllGroups(false))} />}
        <IconButton label="Export as SVG" onClick={() => panel.current && exportSvg(layout, look, panel.current)} />
      </div>
      <Canvas
        {...look}
        layout={layout}
        focus={focus}
        model={model}
        summons={answered}
        onSelect={onSelect}
        onToggle={toggle}
        onStep={step}
        onEnter={toggleAtSelection}
      >
        <LegendBar legend={colouring.legend} generated={items.some((item) => item.generated)} />
      </Canvas>
      <p class="graph-spoken" aria-live="polite">
        {selectedItem && describe(selectedItem)}
      </p>
    </div>
  );
}

export function GraphPanel(props: PanelProps) {
  if (props.items.length === 0) return <p class="graph graph-empty">The graph appears when a model has been read.</p>;
  return <GraphView {...props} />;
}
