// node:test gives each file a process, which is also how a file runs without `--test`.
"use strict";

const { realpathSync } = require("fs");
const { isMainThread } = require("worker_threads");
const journal = require("./journal.cjs");
const { ownPath, task } = require("./task.cjs");

function watch() {
  if (!isMainThread || !process.argv[1] || process.execArgv.includes("--test")) return;
  const options = `${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`;
  const isFiltered = /--test-(only|name-pattern|skip-pattern|rerun-failures)/.test(options);
  journal.begin(ownPath(realpathSync(process.argv[1])));
  journal.exiting = () => journal.file && journal.end({ failed: Boolean(Number(process.exitCode)), isFiltered });
  task.runner = "";
}

module.exports = { watch };
//# sourceURL=node:internal/aftershock/node
