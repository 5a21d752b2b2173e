// The reference's tensors that were not compared, and naming their nodes by hand.
import { useId } from "preact/hooks";
import { countOf } from "../logic/numbers.js";
import { without } from "../logic/scenes.js";
import type { ComparisonResult } from "../protocol.js";
import { LinkButton } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";

const MOST_SHOWN = 100;
const MOST_SUGGESTED = 2000;

/** Without a result nothing matched, so the user names both sides. */
export function Unmatched({ store, result }: ViewProps & { result?: ComparisonResult }) {
  const list = useId();
  const { reference } = store.scene.value;
  if (!reference) return null;
  const candidates = new Map(result?.ambiguous.map(({ key, candidates }) => [key, candidates]));
  const mapped = Object.keys(reference.rename);
  const auxiliary = new Set(result?.auxiliary);
  const lost = result?.unmatched.filter((key) => !auxiliary.has(key)) ?? [];
  const keys = [...new Set([...mapped, ...candidates.keys(), ...lost, ...auxiliary])];
  if (result && keys.length === 0) return null;
  const nodeOf = (key: string) => (mapped.includes(key) ? reference.rename[key] : "");
  const map = (key: string, node: string) =>
    store.setReference({
      ...reference,
      rename: node === "" ? without(reference.rename, key) : { ...reference.rename, [key]: node },
    });
  const counts = [
    lost.length > 0 && `${countOf(lost.length, "tensor")} not compared`,
    auxiliary.size > 0 && `${countOf(auxiliary.size, "auxiliary tensor")} left out`,
    candidates.size > 0 && `${candidates.size} ambiguous`,
    mapped.length > 0 && `${mapped.length} mapped by hand`,
  ];
  return (
    <details class="compare-unmatched" open={!result || undefined}>
      <summary>{counts.filter(Boolean).join(", ") || "Map a tensor by hand"}</summary>
      <ul>
        {keys.slice(0, MOST_SHOWN).map((key) => (
          <li key={key}>
            <code>{key}</code>
            <span class="field">
              <input
                aria-label={`The node for ${key}`}
                placeholder="node"
                list={list}
                spellcheck={false}
                defaultValue={nodeOf(key)}
                key={nodeOf(key)}
                onChange={(event) => map(key, event.currentTarget.value.trim())}
              />
            </span>
            <span class="label">
              {result && Object.hasOwn(result.reasons, key) && result.reasons[key]}
              {candidates.get(key)?.map((node) => (
                <LinkButton key={node} onClick={() => map(key, node)}>
                  Use {node}
                </LinkButton>
              ))}
            </span>
          </li>
        ))}
      </ul>
      {keys.length > MOST_SHOWN && <p class="label">and {keys.length - MOST_SHOWN} more</p>}
      {!result && <PairForm list={list} onMap={map} />}
      <datalist id={list}>
        {store.shownItems.value.slice(0, MOST_SUGGESTED).map(({ name, op }) => (
          <option key={name} value={name} label={op} />
        ))}
      </datalist>
    </details>
  );
}

function PairForm({ list, onMap }: { list: string; onMap(key: string, node: string): void }) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    onMap(String(fields.get("key")).trim(), String(fields.get("node")).trim());
  };
  return (
    <form class="compare-bar" onSubmit={submit}>
      <label class="field">
        Their name <input name="key" spellcheck={false} />
      </label>
      <label class="field">
        Our node <input name="node" list={list} spellcheck={false} />
      </label>
      <button type="submit" class="button">
        Map
      </button>
    </form>
  );
}
