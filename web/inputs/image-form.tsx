// The presets for an image input, beside the picture as the network will get it.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Dimension, DType, Tensor } from "relayscope";
import { messageOf } from "../../common/basics.js";
import {
  imageShape,
  imageTensor,
  layoutsFor,
  normalisationNames,
  normalisations,
  placement,
  resizingNames,
  resizings,
  sizeIn,
  usualNormalisation,
} from "../../common/images.js";
import { draw } from "../../common/pictures/draw.js";
import { type Ground, grounds, usualGround } from "../../common/pictures/ground.js";
import { describePicture, type Picture, whiteOf } from "../../common/pictures/picture.js";
import type { ImageChoices } from "../../common/pictures/prepare.js";
import { Select } from "../ui/choices.js";
import { readPicture } from "./pictures.js";

interface Props {
  image: File;
  dtype: DType;
  dimensions: Dimension[];
  /** Is given the function that makes the tensor. */
  maker: { current: (() => Tensor) | undefined };
  /** Is told how it was made. */
  onMade(choices: ImageChoices): void;
  onProblem(message: string): void;
}

const keyOf = (names: Record<string, string>, text: string) => Object.keys(names).find((key) => names[key] === text);

/** Until the user chooses, it follows `usual`, which may have to wait for the image. */
function useChoice(label: string, options: readonly string[], usual = options[0]) {
  const [chosen, choose] = useState<string>();
  const value = chosen ?? usual;
  const menu = (
    <label class="stacked">
      {label}
      <Select class="button" label={label} options={options.map((one) => [one, one])} value={value} onChange={choose} />
    </label>
  );
  return [value, menu] as const;
}

export function ImageForm({ image, dtype, dimensions, maker, onMade, onProblem }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [picture, setPicture] = useState<Picture>();
  const fitting = useMemo(() => picture && usualGround(picture), [picture]);
  const [resizing, resizingMenu] = useChoice("Resize", Object.keys(resizings));
  const [layout, layoutMenu] = useChoice("Layout", layoutsFor(dimensions));
  const [normalisation, normalisationMenu] = useChoice(
    "Normalisation",
    Object.keys(normalisations),
    usualNormalisation(dtype, picture && whiteOf(picture.data)),
  );
  const [ground, groundMenu] = useChoice("Where it is transparent", grounds, fitting);
  const shape = imageShape(dimensions, layout);
  const { width, height } = sizeIn(shape, layout);
  const samples = useMemo(() => {
    const size = { width, height };
    return picture && draw(picture, size, placement(picture, size, resizing), ground as Ground);
  }, [picture, width, height, resizing, ground]);

  useLayoutEffect(() => {
    onProblem("");
    readPicture(image).then(setPicture, (error) => onProblem(`${image.name}: ${messageOf(error)}`));
  }, [image, onProblem]);

  useLayoutEffect(() => {
    maker.current =
      samples &&
      (() => {
        const tensor = imageTensor(samples, { dtype, shape, layout, normalisation });
        onMade({ resize: keyOf(resizingNames, resizing), normalise: keyOf(normalisationNames, normalisation), layout });
        return tensor;
      });
  });

  useLayoutEffect(() => {
    if (!samples?.length) return;
    const scale = 255 / whiteOf(samples);
    const shown = new Uint8ClampedArray(samples.length).map((_, i) => (i % 4 === 3 ? 255 : samples[i] * scale));
    canvas.current?.getContext("2d")?.putImageData(new ImageData(shown, width, height), 0, 0);
  }, [samples, width, height]);

  return (
    <div class="inputs-image">
      <figure>
        <canvas
          ref={canvas}
          width={width}
          height={height}
          role="img"
          aria-label={picture ? `${image.name}, resized` : "No image yet"}
        />
        {picture && <figcaption class="label">From {describePicture(picture)}</figcaption>}
      </figure>
      <div>
        {resizingMenu}
        {layoutMenu}
        {normalisationMenu}
        {fitting && groundMenu}
      </div>
    </div>
  );
}
