// The graph panel.
import type { PanelProps } from "../panels.js";

export function GraphPanel({ selection }: PanelProps) {
  return <section aria-label="Graph">{selection}</section>;
}
