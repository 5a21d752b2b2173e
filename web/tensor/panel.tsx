// The panel that shows the selected tensor.
import { useMemo } from "preact/hooks";
import { nodeNameOf } from "../logic/layers.js";
import type { TensorPanelProps } from "../panels.js";
import { Menu, Segments } from "../ui/choices.js";
import { Actions } from "./actions.js";
import { Header } from "./header.js";
import { useReading } from "./hooks.js";
import type { Axis } from "./logic/axes.js";
import type { Reading } from "./logic/reading.js";
import { readSettings, type Settings, viewChange } from "./logic/settings.js";
import { type Subject, subjectOf } from "./logic/subject.js";
import { Slider } from "./sliders.js";
import { Readout, Values } from "./values.js";

export function TensorPanel(props: TensorPanelProps) {
  const reading = useReading(props);
  return (
    <div class="tensor-panel">
      {reading ? (
        <Contents {...props} reading={reading} />
      ) : (
        <p class="tensor-note">Select a node to see its tensor.</p>
      )}
    </div>
  );
}

function Contents({
  reading,
  view,
  onView,
  onSelect,
  reader,
  onEdit,
  onRunTo,
  showsNodes,
}: TensorPanelProps & { reading: Reading }) {
  const { item, flow, problem } = reading;
  const settings = readSettings(view, nodeNameOf(item));
  const { field, step, show } = settings;
  const subject = useMemo(() => subjectOf(reading, field, step, show), [reading, field, step, show]);
  const onChange = (change: Partial<Settings>) => onView(viewChange(view, nodeNameOf(item), change));
  const actions = (along?: Axis, cursor?: number) => (
    <Actions key={item.name} {...{ reader, onEdit, onRunTo, showsNodes, reading, subject, settings, along, cursor }} />
  );
  const size = subject?.shown.data.length ?? 0;
  return (
    <>
      <Header item={item} flow={flow} onSelect={onSelect} />
      {subject && <SubjectControls subject={subject} onChange={onChange} />}
      {subject && size > 1 ? (
        <Values {...{ reader, reading, subject, settings, onChange, actions }} />
      ) : (
        <>
          {subject && size === 1 ? (
            <div class="tensor-scalar">
              <Readout reading={reading} subject={subject} offset={0} />
            </div>
          ) : (
            <p class="tensor-note">
              {problem ?? (subject ? "This tensor has no elements." : "This holds no tensors.")}
            </p>
          )}
          {actions()}
        </>
      )}
    </>
  );
}

function SubjectControls({ subject, onChange }: { subject: Subject; onChange(change: Partial<Settings>): void }) {
  const { paths, field, step, steps, version, versions } = subject;
  const stored = versions.includes("original") ? "Edited" : "Stored";
  const titles = { stored, real: "Real values", original: "Original", difference: "Difference" };
  return (
    <>
      <div class="tensor-row">
        <Menu
          label="Field"
          options={paths.map((path, i) => [String(i), path.slice(1)])}
          value={String(field)}
          onChange={(chosen) => onChange({ field: chosen })}
        />
        <Segments
          label="Values to show"
          options={versions.map((name) => [name, titles[name]])}
          value={version}
          onChange={(name) => onChange({ show: name === "stored" ? "" : name })}
        />
      </div>
      {steps > 1 && (
        <Slider label="Step" value={step} extent={steps} onChange={(to) => onChange({ step: String(to) })} />
      )}
    </>
  );
}
