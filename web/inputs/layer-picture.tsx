// A thumbnail of one layer: its feature maps side by side, or its units as a square.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Tensor } from "relayscope";
import { sequential } from "../logic/colours.js";

function paint({ shape, data }: Tensor<"float32">, channelsLast: boolean): ImageData {
  const sides = channelsLast ? [shape[3], shape[1], shape[2]] : shape.slice(1);
  const [channels, height, width] = shape.length === 4 ? sides : [data.length, 1, 1];
  const columns = Math.ceil(Math.sqrt(channels));
  const gap = width > 1 ? 1 : 0;
  const image = new ImageData(columns * (width + gap) - gap, Math.ceil(channels / columns) * (height + gap) - gap);
  const finite = data.filter(Number.isFinite);
  const least = finite.reduce((a, b) => Math.min(a, b), 0);
  const most = finite.reduce((a, b) => Math.max(a, b), 0);
  for (let i = 0; i < channels * height * width; i++) {
    const channel = channelsLast ? i % channels : Math.floor(i / (height * width));
    const pixel = channelsLast ? Math.floor(i / channels) : i % (height * width);
    const x = (channel % columns) * (width + gap) + (pixel % width);
    const y = Math.floor(channel / columns) * (height + gap) + Math.floor(pixel / width);
    image.data.set([...sequential((data[i] - least) / (most - least || 1)), 255], 4 * (y * image.width + x));
  }
  return image;
}

export function LayerPicture({
  tensor,
  channelsLast,
}: {
  tensor: Tensor<"float32"> | undefined;
  channelsLast: boolean;
}) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (!canvas.current) return;
    const image = tensor?.data.length ? paint(tensor, channelsLast) : new ImageData(1, 1);
    Object.assign(canvas.current, { width: image.width, height: image.height });
    canvas.current.getContext("2d")?.putImageData(image, 0, 0);
  }, [tensor, channelsLast]);
  return <canvas ref={canvas} />;
}
