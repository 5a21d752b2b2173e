// The entry point for a script tag. A classic script may come from any origin without CORS.
import "../startup/figure.js";
import { defineElement } from "./element.js";

// With type="module" there is no current script.
const script = (document.currentScript ?? document.querySelector('script[src*="relay-scope.js"]')) as HTMLScriptElement;
defineElement({ runtime: new URL("runtime.js", script.src), inspector: new URL("../index.html", script.src).href });
