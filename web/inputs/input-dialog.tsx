// Asks for one parameter's value: typed numbers, an image, a tensor file or a drawing.

import { useRef, useState } from "preact/hooks";
import type { Scene, Tensor } from "relayscope";
import { layoutsFor } from "../../common/images.js";
import { tensorEndings } from "../logic/files.js";
import type { InputRequest } from "../logic/store.js";
import type { Item } from "../panels.js";
import { Button } from "../ui/buttons.js";
import { useModal } from "../ui/dialog.js";
import { FileButton } from "../ui/file-button.js";
import type { ViewProps } from "../ui/props.js";
import { isDrawable } from "./digit-board.js";
import { ImageForm } from "./image-form.js";
import { withArray, withTensor } from "./sources.js";
import { parseTensor } from "./tensors.js";
import { giveFromFile } from "./trial.js";

function findTarget(items: readonly Item[], { name }: InputRequest): Item | undefined {
  const parameters = items.filter((item) => item.role !== "node");
  if (name !== undefined) return parameters.find((item) => item.name === name);
  const pictures = parameters.filter(({ shape }) => layoutsFor(shape).length > 0);
  return (
    pictures.find(({ role, shape }) => role === "input" && shape?.length !== 2) ??
    pictures.find(({ shape }) => shape?.length === 4)
  );
}

export function InputDialog({ store, request }: ViewProps & { request: InputRequest }) {
  const { dialog, close: dismiss } = useModal();
  const item = findTarget(store.runs.items.value, request);
  const close = () => {
    store.inputRequest.value = undefined;
  };
  return (
    <dialog ref={dialog} class="dialog" aria-label="Set an input" onClose={close}>
      {item ? (
        <InputForm key={item.name} store={store} item={item} image={request.image} onDone={dismiss} />
      ) : (
        <form method="dialog">
          <p>
            {store.runs.busy.value
              ? "Waiting for the model…"
              : `${request.image?.name ?? "The image"} is not used: no input here has the shape of an image.`}
          </p>
          <div class="actions">
            <button type="submit" class="button">
              Close
            </button>
          </div>
        </form>
      )}
    </dialog>
  );
}

function InputForm({
  store,
  item,
  image,
  onDone,
}: ViewProps & { item: Item; image: File | undefined; onDone(): void }) {
  const { name, dtype, shape } = item;
  const [problem, setProblem] = useState("");
  const [text, setText] = useState("");
  const imageMaker = useRef<() => Tensor>(undefined);
  const finish = async (action: () => void | Promise<void>) => {
    setProblem("");
    try {
      await action();
      onDone();
    } catch (error) {
      setProblem((error as Error).message);
    }
  };
  const apply = (change: (scene: Scene) => Partial<Scene>) => finish(() => store.change(change(store.scene.value)));
  const submit = (event: Event) => {
    event.preventDefault();
    const make = image ? imageMaker.current : dtype && shape && (() => parseTensor(text, dtype, shape));
    if (make) void apply((scene) => withTensor(scene, name, make()));
  };
  const pickArray = ([picked]: File[]) =>
    finish(async () => {
      const opening = store.openings.value;
      const file = await store.addFile(picked.name, picked);
      if (opening === store.openings.value)
        await giveFromFile(store, name, file.name, (scene) => withArray(scene, name, file));
    });
  return (
    <form onSubmit={submit}>
      <h2>
        {name} <span class="label">{item.type}</span>
      </h2>
      {dtype && shape && image && (
        <ImageForm
          key={image}
          image={image}
          dtype={dtype}
          dimensions={shape}
          maker={imageMaker}
          onMade={(choices) => {
            store.imageChoices.value = choices;
          }}
          onProblem={setProblem}
        />
      )}
      {dtype && shape && !image && (
        <label class="stacked">
          Numbers, row by row, or one to fill it with
          <textarea
            rows={4}
            required
            spellcheck={false}
            placeholder="[[1, 2], [3, nan]], or tensor([…]) as Python prints it"
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </label>
      )}
      <div class="row inputs-ways">
        <span class="label">From</span>
        <FileButton accept={tensorEndings} onPick={pickArray}>
          A .npy file or table…
        </FileButton>
        {dtype && layoutsFor(shape).length > 0 && (
          <FileButton
            accept="image/*"
            onPick={([picked]) => {
              store.inputRequest.value = { name, image: picked };
            }}
          >
            An image…
          </FileButton>
        )}
        {isDrawable(item) && (
          <Button onClick={() => apply(({ view }) => ({ view: { ...view, "inputs.pad": name } }))}>A drawing</Button>
        )}
      </div>
      {problem && (
        <p class="failure" role="alert">
          {problem}
        </p>
      )}
      <div class="actions">
        <Button onClick={onDone}>Close</Button>
        <button type="submit" class="button primary" disabled={!dtype || !shape}>
          Use
        </button>
      </div>
    </form>
  );
}
