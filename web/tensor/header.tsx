// What a node is: its names, type, inputs and attributes.
import type { AttributeValue } from "relayscope";
import { companionText } from "../inputs/sources.js";
import type { Item } from "../panels.js";
import type { Flow } from "./logic/flow.js";

const MOST_NAMES = 24;

function attributeText(value: AttributeValue): string {
  return Array.isArray(value) ? `[${value.map(attributeText).join(", ")}]` : String(value);
}

function Names({ label, items, onSelect }: { label: string; items: Item[]; onSelect(name: string): void }) {
  if (items.length === 0) return null;
  return (
    <fieldset class="row tensor-names" aria-label={label}>
      <span>{label}</span>
      {items.slice(0, MOST_NAMES).map(({ name, generated }) => (
        <button
          key={name}
          type="button"
          class="clipped keeps-end"
          data-generated={generated}
          title={generated ? `${name}, generated` : name}
          onClick={() => onSelect(name)}
        >
          <bdi dir="ltr">{name}</bdi>
        </button>
      ))}
      {items.length > MOST_NAMES && <span>and {items.length - MOST_NAMES} more</span>}
    </fieldset>
  );
}

export function Header({ item, flow, onSelect }: { item: Item; flow: Flow; onSelect(name: string): void }) {
  const attributes = Object.entries(item.attributes).filter(([, value]) => value !== null && value !== "");
  const summary = attributes.map(([key, value]) => `${key}=${attributeText(value)}`).join(", ");
  return (
    <header class="tensor-header">
      <div class="tensor-title">
        <h2>{item.name}</h2>
        <span class="tensor-operator">{item.role === "node" ? item.op : item.role}</span>
        {item.layerOp !== undefined && !item.node && <span class="label">{`in ${item.layer} (${item.layerOp})`}</span>}
        <span class="tensor-type">{item.type}</span>
        {item.companion && <span class="label">{companionText(item.companion)}</span>}
        {item.generated && (
          <span class="tensor-generated" title="Made from the seed, as nothing gave it a value">
            generated
          </span>
        )}
      </div>
      {item.aliases.length > 0 && (
        <p class="tensor-aliases" title={item.aliases.join("\n")}>
          {item.aliases.join(", ")}
        </p>
      )}
      <div class="tensor-row">
        <Names label="From" items={[...new Set(flow.inputsOf(item))]} onSelect={onSelect} />
        <Names label="To" items={flow.usersOf(item)} onSelect={onSelect} />
      </div>
      {summary && (
        <details class="tensor-attributes">
          <summary>{summary}</summary>
        </details>
      )}
    </header>
  );
}
