import type { ViewProps } from "../views/app.js";

export function LoweredListings(_: ViewProps) {
  return null;
}
