// The tensor panel.
import type { TensorPanelProps } from "../panels.js";

export function TensorPanel({ selection }: TensorPanelProps) {
  return <section aria-label="Tensor">{selection}</section>;
}
