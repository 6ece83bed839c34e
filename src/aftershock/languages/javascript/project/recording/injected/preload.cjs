// Node loads this first, through NODE_OPTIONS, in the runner and in each process and thread below it.
//
// Each file here ends with a `sourceURL`, which keeps it out of the project's coverage reports and stack traces.
"use strict";

try {
  const { task } = require("./task.cjs");
  if (task && !process.versions.bun && !process.versions.deno && !process.versions.electron) {
    require("./coverage.cjs").watch();
    require("./reads.cjs").watch();
    require("./children.cjs").watch();
    if (task.runner) require(`./${task.runner}.cjs`).watch();
    require("./journal.cjs").watch();
    require("module").syncBuiltinESMExports();
  }
} catch {
  // The tests run all the same. This process leaves no record, so nothing is ruled out by it.
}
//# sourceURL=node:internal/aftershock/preload
