// Ask V8 which functions have run.
//
// Precise coverage makes V8 keep every function's call count. Its binary mode is the cheapest, and leaves the optimiser
// on. The counts are read as "best effort" coverage, which is exact in that state and does not reset them. That
// matters because an isolate has one mode and one set of counts, which the project's own coverage may be using.
"use strict";

const { Session } = require("inspector");
const v8 = require("v8");
const journal = require("./journal.cjs");
const scripts = require("./scripts.cjs");
const { before, health, safely } = require("./task.cjs");

const { connect, disconnect, post } = Session.prototype;
const session = new Session();
const NODE_ITSELF = {};
const RELEASE_AFTER_BYTES = Math.min(200e6, v8.getHeapStatistics().heap_size_limit / 8);

let owner = null; // the session that set the mode
let heapFloor = 0;
let makesNewScripts;

// A session in the same thread answers at once.
function ask(method, parameters) {
  let answer;
  post.call(session, method, parameters, (error, result) => (answer = { error, result }));
  if (answer.error) throw answer.error;
  return answer.result;
}

function start() {
  if (owner) return;
  ask("Profiler.startPreciseCoverage", { callCount: false, detailed: false });
  owner = session;
}

function stop() {
  ask("Profiler.stopPreciseCoverage");
  owner = null;
}

function abandon() {
  health.isSure = false;
  if (owner === session) stop();
}

function look() {
  collect("Profiler.getBestEffortCoverage");
}

function collect(method) {
  if (!owner) return;
  let isDebugging = false;
  const textOf = (scriptId) => {
    if (!isDebugging) {
      ask("Debugger.enable");
      ask("Debugger.setSkipAllPauses", { skip: true });
      isDebugging = true;
    }
    return ask("Debugger.getScriptSource", { scriptId }).scriptSource;
  };
  for (const script of ask(method).result) scripts.note(script, textOf);
  if (isDebugging && owner === session) ask("Debugger.disable"); // it would wipe another's block counters
}

// Between sandboxes, since V8 may use one compiled script for both.
function reset() {
  if (owner === session) ask("Profiler.takePreciseCoverage");
}

// Look and reset, and say whether all was seen. Each walks the whole isolate, at 14 ms a file on commander.js. A reset
// alone tells of each function only once, which is enough where V8 has been seen to make new scripts for each sandbox.
function leaveSandbox() {
  const isBrief = owner === session && makesNewScripts;
  collect(isBrief ? "Profiler.takePreciseCoverage" : "Profiler.getBestEffortCoverage");
  if (!isBrief) reset();
  const { isAllNew, hasRecompiled } = scripts.novelty();
  if (!isAllNew) makesNewScripts = false;
  else if (hasRecompiled) makesNewScripts ??= true;
  return isAllNew || !isBrief;
}

// V8 keeps all that it counts alive, and so every earlier test file, unless it collects them while it is not counting.
async function release() {
  const used = () => v8.getHeapStatistics().used_heap_size;
  heapFloor = heapFloor || used();
  if (owner !== session || used() < heapFloor + RELEASE_AFTER_BYTES) return;
  stop();
  await new Promise((resolve) => post.call(session, "HeapProfiler.collectGarbage", resolve));
  heapFloor = used();
  start();
}

// Look before another session resets the counts, and count again once it has stopped.
function share() {
  const profilers = new WeakSet();
  const resume = () => {
    if (!journal.isIdle()) start();
  };
  const stopped = (other, action) => {
    if (!profilers.has(other)) return action();
    safely(() => journal.isIdle() || look());
    try {
      return action();
    } finally {
      owner = null;
      safely(resume);
    }
  };
  Session.prototype.disconnect = function () {
    return stopped(this, () => (profilers.delete(this), disconnect.call(this)));
  };
  Session.prototype.post = function (...args) {
    const [method] = args;
    const send = () => post.apply(this, args);
    if (method === "Profiler.enable") profilers.add(this);
    if (method === "Profiler.stopPreciseCoverage" || method === "Profiler.disable") return stopped(this, send);
    if (method === "Profiler.startPreciseCoverage" || method === "Profiler.takePreciseCoverage") safely(look);
    if (method === "Profiler.startPreciseCoverage") owner = this;
    const done = args[args.length - 1];
    if (method === "HeapProfiler.collectGarbage" && owner === session && typeof done === "function") {
      safely(() => (look(), stop())); // Jest's own coverage frees the last file in this way
      args[args.length - 1] = (...answer) => (safely(resume), done(...answer));
    }
    return send();
  };
  before(v8, "takeCoverage", look);
  before(v8, "stopCoverage", () => (health.isSure &&= owner !== NODE_ITSELF));
}

function watch() {
  if (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT) {
    // This process only starts the files, and has no inspector. Code that it is told to run cannot be seen.
    health.isSure = !/--test-global-setup/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
    return;
  }
  connect.call(session);
  ask("Profiler.enable");
  if (process.env.NODE_V8_COVERAGE) owner = NODE_ITSELF;
  start();
  share();
  journal.look = look;
}

module.exports = { abandon, leaveSandbox, look, release, reset, start, watch };
//# sourceURL=node:internal/aftershock/coverage
