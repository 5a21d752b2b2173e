// The page's entry point.
import { render } from "preact";
import { Engine } from "./logic/engine.js";
import { exampleScene, examples } from "./logic/examples.js";
import { WorkerLine } from "./logic/worker-line.js";
import { startWorker, wasmUrl } from "./runtime.js";
import { exportedPage } from "./share/host.js";
import { openFromLocation } from "./share/opening.js";
import { isSupported } from "./startup/browsers.js";
import { App } from "./views/app.js";
import { openDatabase } from "./workspaces/database.js";
import { WorkStore } from "./workspaces/store.js";
import { attendToWindow } from "./workspaces/window.js";

// In some browsers all files on disk share one storage, which any of them could read.
const noStorage = async () => {
  throw new Error("An exported file saves nothing. Export it again, from Share, to keep your changes.");
};

// Otherwise startup/page.ts shows a message.
if (isSupported()) {
  const store = new WorkStore({
    engine: new Engine(new WorkerLine(startWorker, wasmUrl), exportedPage === undefined),
    database: exportedPage === undefined ? openDatabase() : noStorage(),
    pageUrl: location.href,
    firstScene: (files) => exampleScene(examples[0], files),
  });
  render(<App store={store} />, document.body);
  attendToWindow(store);
  openFromLocation(store);
}
