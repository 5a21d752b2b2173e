// The run's first NaN with its explanation, and the signs of trouble that are finite.
import type { ComponentChildren } from "preact";
import type { Health, HealthEntry, NonFiniteElement, NonFiniteExplanation } from "relayscope";
import { countText } from "../logic/numbers.js";
import { Button, LinkButton } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";
import { Analysis } from "./analysis.js";
import { ReproduceButton, type ReproducerRequest } from "./reproduce.js";

const MOST_SHOWN = 50;

export function HealthPanel({ store }: ViewProps) {
  return (
    <Analysis store={store} ask={(request, controls) => store.engine.analyse("health", request, controls)}>
      {({ nonFinite, health }, run) => (
        <div class="health">
          <Section title="NaN and infinity">
            {nonFinite ? (
              <NonFinite store={store} run={run} found={nonFinite} />
            ) : (
              <p class="label">Every value is finite.</p>
            )}
          </Section>
          <Lists store={store} health={health} />
        </div>
      )}
    </Analysis>
  );
}

function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

type Place = Pick<NonFiniteElement, "name" | "index" | "round"> & Partial<NonFiniteElement>;

function NonFinite({ store, run, found }: ViewProps & { run: number; found: NonFiniteExplanation }) {
  const jump = (label: string, { name, usedBy, index, field, round }: Place) => {
    const node = name ?? usedBy ?? null;
    if (node === null) return null;
    const settings = { field: String(field ?? ""), step: String(round ?? "") };
    return (
      <Button key={label} onClick={() => store.selectElement(node, index, settings)}>
        {label}
      </Button>
    );
  };
  const { name, layer, op, round, usedBy, value, benign, summary, origins, swallowed } = found;
  const maker = op === null ? usedBy : (layer ?? name);
  const cut: ReproducerRequest["cut"] = (controls, format) =>
    store.engine.analyse(
      "reproduce",
      {
        run,
        name: maker ?? "",
        round: round ?? undefined,
        nodes: store.showsNodes.value,
        format,
      },
      controls,
    );
  return (
    <>
      <p class="health-finding" data-benign={benign}>
        {summary}
      </p>
      {(!benign || Number.isNaN(value)) && (
        <div class="health-actions">
          {jump(Number.isNaN(value) ? "Go to the first NaN" : "Go to the first infinity", found)}
          {origins.map((origin) => origin.name && jump(`Go to the infinity in ${origin.name}`, origin))}
          {swallowed && jump("Go to where it turns finite", { ...swallowed, index: swallowed.element?.index ?? [] })}
          {maker !== null && <ReproduceButton name={maker} cut={cut} />}
        </div>
      )}
    </>
  );
}

function Lists({ store, health: { dead, saturated, float16 } }: ViewProps & { health: Health }) {
  const origins = float16.filter(({ inherited }) => !inherited);
  const list = (entries: (HealthEntry & { index?: number[] })[], total = entries.length) => (
    <>
      <ul>
        {entries.slice(0, MOST_SHOWN).map(({ name, layer = name, message, index }) => (
          <li key={name}>
            <LinkButton onClick={() => (index ? store.selectElement(name, index) : store.select(name))}>
              {layer}
            </LinkButton>
            {message.slice(layer.length)}
          </li>
        ))}
      </ul>
      {total === 0 && <p class="label">None.</p>}
      {total > Math.min(entries.length, MOST_SHOWN) && (
        <p class="label">And {countText(total - Math.min(entries.length, MOST_SHOWN))} more, later in the run.</p>
      )}
    </>
  );
  return (
    <>
      <Section title="Dead channels">{list(dead)}</Section>
      <Section title="Saturated tensors">{list(saturated)}</Section>
      <Section title="Beyond float16">{list(origins, float16.length)}</Section>
    </>
  );
}
