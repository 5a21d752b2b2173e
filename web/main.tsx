// The page's entry point.
import { render } from "preact";
import example from "./example.relay";
import { Engine } from "./logic/engine.js";
import { Store } from "./logic/store.js";
import { App } from "./views/app.js";

const engine = new Engine(() => new Worker(new URL("worker.js", import.meta.url), { type: "module" }));
const store = new Store(engine, example, "%4");
render(<App store={store} />, document.body);
store.run();
