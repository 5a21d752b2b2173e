// The graph panel: joins the run's items, the view's settings and the selection to the drawing.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { SceneView } from "relayscope";
import type { Item, PanelProps } from "../panels.js";
import { Checkbox, Select } from "../ui/choices.js";
import { Canvas } from "./canvas.js";
import { colourBy, MODES, modeOf } from "./colouring.js";
import { IconButton, LegendBar, SearchBox } from "./controls.js";
import { exportSvg } from "./export.js";
import { closedByUser, openGroups, setAllGroups, setGroups } from "./folding.js";
import { describe, type ItemsByName } from "./labels.js";
import { layOut } from "./layout.js";
import { type Direction, Stepper } from "./navigation.js";
import { type Graph, groupsAround, isGroup, type Part } from "./parts.js";
import { focusOn } from "./picture.js";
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

/**
 * Opens the groups around each new selection. Gives a value that changes once the selection can be seen, and a function
 * that shows a node even if it is selected already.
 */
function useSummons(props: PanelProps, closedAround: Part[], model: number): [unknown, (name: string) => void] {
  const { items, selection, onSelect, view, onView } = props;
  const [repeats, setRepeats] = useState(0);
  const summons = `${repeats} ${selection}`;
  const lastModel = useRef<number>(undefined);
  useLayoutEffect(() => {
    // A model opens on its result without anyone having chosen it, and a link may have closed the group on purpose.
    const isResult = selection === items.findLast((item) => item.readable)?.name;
    const staysClosed = lastModel.current !== model && (isResult || closedByUser(view, closedAround));
    lastModel.current = model;
    if (closedAround.length > 0 && !staysClosed) onView(setGroups(view, closedAround, true));
  }, [summons, model]);
  const answered = useRef<string>(undefined);
  if (closedAround.length === 0) answered.current = summons;
  return [answered.current, (name) => (name === selection ? setRepeats(repeats + 1) : onSelect(name))];
}

function useLayout(graph: Graph, view: SceneView, items: ItemsByName) {
  return useMemo(() => {
    const open = openGroups(graph, view);
    return { open, layout: layOut(graph, open, items) };
  }, [graph, view["graph.groups"], view["graph.open"], view["graph.closed"]]);
}

function GraphView(props: PanelProps) {
  const { items, selection, onSelect, showsNodes, onShowNodes, view, onView } = props;
  const panel = useRef<HTMLDivElement>(null);
  const { graph, model } = useGraph(items);
  const itemsByName = useMemo(() => new Map(items.map((item) => [item.name, item])), [items]);
  const { open, layout } = useLayout(graph, view, itemsByName);
  const mode = modeOf(view["graph.colour"]);
  const colouring = useMemo(() => colourBy(mode, graph, itemsByName), [mode, graph, itemsByName]);
  const look = { items: itemsByName, colouring, selection };

  const selectedItem = selection === undefined ? undefined : itemsByName.get(selection);
  const selected = selectedItem && graph.partOf.get(selectedItem.name);
  const focus = useMemo(() => selected && focusOn(selected, layout), [layout, selected]);
  const closedAround = selected ? groupsAround(selected).filter((group) => !open.has(group)) : [];
  const [summons, summon] = useSummons(props, closedAround, model);

  const stepper = useRef<Stepper>(undefined);
  const step = (direction: Direction) => {
    if (stepper.current?.graph !== graph) stepper.current = new Stepper(items, graph);
    const next = selectedItem ? stepper.current.step(selectedItem.name, direction) : items[0].name;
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
        <SearchBox items={items} selection={selection} onSelect={summon} showsNodes={showsNodes} />
        {onShowNodes && (
          <Checkbox
            class="graph-switch"
            label="Relay nodes"
            title="Show the Relay nodes that each layer became"
            isOn={showsNodes}
            onChange={onShowNodes}
          />
        )}
        <Select
          label="Colour by"
          title="Colour by"
          options={Object.entries(MODES)}
          value={mode}
          onChange={(colour) => onView({ "graph.colour": colour })}
        />
        {hasGroups && <IconButton label="Open all groups" onClick={() => onView(setAllGroups(true))} />}
        {hasGroups && <IconButton label="Close all groups" onClick={() => onView(setAllGroups(false))} />}
        <IconButton label="Export as SVG" onClick={() => panel.current && exportSvg(layout, look, panel.current)} />
      </div>
      <Canvas
        {...look}
        layout={layout}
        focus={focus}
        model={model}
        summons={summons}
        onSelect={onSelect}
        onToggle={toggle}
        onStep={step}
        onEnter={toggleAtSelection}
      >
        <LegendBar legend={colouring.legend} generated={items.some((item) => item.generated)} />
      </Canvas>
      <p class="unseen" aria-live="polite">
        {selectedItem && describe(selectedItem)}
      </p>
    </div>
  );
}

export function GraphPanel(props: PanelProps) {
  if (props.items.length === 0) return <p class="graph graph-empty">The graph appears when a model has been read.</p>;
  return <GraphView {...props} />;
}
