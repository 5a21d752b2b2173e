// Below a figure: how its run went, the way back to the author's version, and the way on to the inspector.

import { useEffect, useState } from "preact/hooks";
import type { Scene } from "relayscope";
import { countOf } from "../logic/numbers.js";
import type { Store } from "../logic/store.js";
import { activityText, workText } from "../logic/words.js";
import { LinkButton } from "../ui/buttons.js";
import type { Figure } from "./figure.js";
import { figureLink, openInspector } from "./link.js";

const mostNamed = 3;
/** Making a link compresses the files, which is not worth doing for each key or stroke. */
const linkPause = 200;

function outcomeOf(store: Store): string {
  const { runs } = store;
  const run = runs.latest.value;
  if (!run || runs.problem.value) return "Not run";
  const generated = runs.items.value.filter((item) => item.generated).map(({ name }) => name);
  const names = generated.length > mostNamed ? countOf(generated.length, "tensor") : generated.join(", ");
  return `Ran ${workText(run, store.noun.value)}${names && `, with ${names} generated from seed ${run.scene.seed}`}`;
}

function isChanged(scene: Scene, original: Scene): boolean {
  const settings = ({ model, module, tvm, files, rename, seed, stage, until, edits, reference }: Scene) =>
    JSON.stringify([model, module, tvm, files, rename, seed, stage, until, edits.length, reference]);
  const names = Object.keys({ ...scene.inputs, ...original.inputs });
  return settings(scene) !== settings(original) || names.some((name) => scene.inputs[name] !== original.inputs[name]);
}

export function Footer({ figure, inspector }: { figure: Figure; inspector: string | undefined }) {
  const { store, busy } = figure;
  const original = figure.original.value;
  const [progress, problem] = [store.runs.progress.value, store.runs.problem.value];
  const action = (name: string, act: () => void) => <LinkButton onClick={act}>{name}</LinkButton>;
  return (
    <div class="row figure-footer">
      <output aria-live="off">{busy.value ? activityText(progress) : outcomeOf(store)}</output>
      {store.runs.busy.value && <span class="figure-cancel">{action("Cancel", () => store.runs.cancel())}</span>}
      {problem && !problem.line && !busy.value && action("Try again", () => figure.retry())}
      {original && isChanged(store.scene.value, original) && action("Reset", () => figure.invalidate("model"))}
      {original && inspector !== undefined && <InspectorLink store={store} inspector={inspector} />}
    </div>
  );
}

function InspectorLink({ store, inspector }: { store: Store; inspector: string }) {
  const [scene, busy] = [store.scene.value, store.runs.busy.value];
  const [made, setMade] = useState<{ scene: Scene; href: string; isWhole: boolean }>();
  useEffect(() => {
    if (busy) return;
    // A link that cannot be made says why when it is followed.
    const make = () =>
      figureLink(store, inspector).then(
        ({ href, absent }) => setMade({ scene, href, isWhole: absent.length === 0 }),
        () => {},
      );
    const timer = setTimeout(make, linkPause);
    return () => clearTimeout(timer);
  }, [store, scene, busy, inspector]);
  const follow = (event: MouseEvent) => {
    if (event.button > 1 || (made?.scene === scene && made.isWhole)) return;
    event.preventDefault();
    void store.attempt(() => openInspector(store, inspector));
  };
  return (
    <a class="link" href={made?.href ?? inspector} target="_blank" rel="noopener" onClick={follow} onAuxClick={follow}>
      Open in the inspector
    </a>
  );
}
