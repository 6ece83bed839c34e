// A worker of Vitest keeps its state in a global, names the current file there, and reports to the runner through it.
"use strict";

const coverage = require("./coverage.cjs");
const journal = require("./journal.cjs");
const scripts = require("./scripts.cjs");
const { health, ownPath, safely } = require("./task.cjs");

const ended = new WeakMap(); // for each state that we listen to, its last finished file
let isBusy = false;

// A test file is always compiled anew, so no file begins unseen.
function compiling(context) {
  const state = context?.__vitest_worker__;
  if (!state) return;
  if (!ended.has(state)) listen(state, context !== globalThis);
  if (!state.filepath || state.filepath === ended.get(state)) return;
  const file = ownPath(state.filepath);
  if (isBusy && file === journal.file) return;
  coverage.start();
  journal.begin(file);
  isBusy = true;
}

function listen(state, isSandboxed) {
  ended.set(state, "");
  if (isSandboxed) {
    coverage.look();
    coverage.reset();
    journal.enterSandbox(); // several files may share it
  }
  coverage.start();
  let files = [];
  const listeners = {
    onCollected: (collected) => (files = [...collected]),
    onTaskUpdate: () => isBusy && files.length && files.every(isFinished) && end(state, files.splice(0)),
  };
  state.rpc = new Proxy(state.rpc, {
    get(rpc, name) {
      const send = rpc[name];
      if (!Object.hasOwn(listeners, name)) return send;
      return (...args) => (safely(() => listeners[name](...args)), send(...args));
    },
  });
}

// A file that could not be collected fails without having started.
function isFinished({ result = {} }) {
  if (result.state === "fail" && !result.startTime) return true;
  return result.duration !== undefined || result.state === "skip" || result.state === "todo";
}

function end(state, files) {
  if (files.length !== 1) health.isSure = false;
  const failed = files.some((file) => file.result?.state === "fail");
  const isFiltered = Boolean(state.config.testNamePattern || (failed && !files[0].tasks.length));
  coverage.look();
  journal.end({ failed, isFiltered, bails: Boolean(state.config.bail) });
  ended.set(state, state.filepath);
  isBusy = false;
}

module.exports = { watch: () => scripts.watch(compiling) };
//# sourceURL=node:internal/aftershock/vitest
