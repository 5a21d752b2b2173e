// In a browser that is too old, a figure shows only a message. Imported first, since what follows may throw there.
import { createNotice, isSupported, tooOld } from "./browsers.js";

if (typeof customElements === "object" && !customElements.get("relay-scope") && !isSupported()) {
  customElements.define(
    "relay-scope",
    class extends HTMLElement {
      constructor() {
        super();
        this.attachShadow({ mode: "open" }).appendChild(createNotice(tooOld));
      }
    },
  );
}
