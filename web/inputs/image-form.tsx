// The presets for an image input, beside the picture as the network will get it.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Dimension, DType, Tensor } from "relayscope";
import {
  imageShape,
  imageTensor,
  layoutsFor,
  normalisations,
  placement,
  resizings,
  sizeIn,
  usualNormalisation,
} from "../../common/images.js";

interface Props {
  image: File;
  dtype: DType;
  dimensions: Dimension[];
  /** Is given the function that makes the tensor. */
  maker: { current: (() => Tensor) | undefined };
  onProblem(message: string): void;
}

function useChoice(label: string, options: string[], first = options[0]) {
  const [value, setValue] = useState(first);
  const menu = (
    <label class="stacked">
      {label}
      <select class="button" aria-label={label} value={value} onChange={(event) => setValue(event.currentTarget.value)}>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
  return [value, menu] as const;
}

export function ImageForm({ image, dtype, dimensions, maker, onProblem }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [bitmap, setBitmap] = useState<ImageBitmap>();
  const [resizing, resizingMenu] = useChoice("Resize", Object.keys(resizings));
  const [layout, layoutMenu] = useChoice("Layout", layoutsFor(dimensions));
  const [normalisation, normalisationMenu] = useChoice(
    "Normalisation",
    Object.keys(normalisations),
    usualNormalisation(dtype),
  );
  const shape = imageShape(dimensions, layout);
  const size = sizeIn(shape, layout);

  useLayoutEffect(() => {
    onProblem("");
    // Frameworks take the stored levels, and pay no heed to a colour profile.
    createImageBitmap(image, { colorSpaceConversion: "none" }).then(setBitmap, () =>
      onProblem(`${image.name} is not an image that this browser can read.`),
    );
  }, [image, onProblem]);

  useLayoutEffect(() => {
    maker.current = undefined;
    const context = canvas.current?.getContext("2d", { willReadFrequently: true });
    if (!bitmap || !context) return;
    context.imageSmoothingQuality = "high";
    context.fillRect(0, 0, size.width, size.height);
    context.drawImage(bitmap, ...placement(bitmap, size, resizing));
    maker.current = () =>
      imageTensor(context.getImageData(0, 0, size.width, size.height).data, { dtype, shape, layout, normalisation });
  });

  return (
    <div class="inputs-image">
      <canvas ref={canvas} {...size} role="img" aria-label={bitmap ? `${image.name}, resized` : "No image yet"} />
      {resizingMenu}
      {layoutMenu}
      {normalisationMenu}
    </div>
  );
}
