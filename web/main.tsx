// The page's entry point.
import { render } from "preact";
import { Engine } from "./logic/engine.js";
import { exampleScene, examples } from "./logic/examples.js";
import { browserStorage } from "./logic/storage.js";
import { Store } from "./logic/store.js";
import { WorkerLine } from "./logic/worker-line.js";
import { startWorker, wasmUrl } from "./runtime.js";
import { openFromLocation } from "./share/opening.js";
import { App } from "./views/app.js";

const store = new Store({
  engine: new Engine(new WorkerLine(startWorker), wasmUrl),
  storage: browserStorage(),
  pageUrl: location.href,
  firstScene: (files) => exampleScene(examples[0], files),
});
render(<App store={store} />, document.body);
openFromLocation(store);
