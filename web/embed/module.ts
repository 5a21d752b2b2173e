// The entry point of "relayscope/element".
import "../startup/figure.js";
import { defineElement } from "./element.js";

export { RelayScopeElement } from "./element.js";

// A bundler sees this form and copies the runtime. It leaves the inspector behind.
const runtime = new URL("./runtime.js", import.meta.url);
const site = /^(https?:.*\/)embed\/runtime\.js$/.exec(runtime.href)?.[1];

// A server that renders pages imports this too.
if (globalThis.customElements) defineElement({ runtime, inspector: site && `${site}index.html` });
