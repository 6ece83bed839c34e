// For each test file Jest makes a runtime, and then calls its test framework, which gives the result.
"use strict";

const Module = require("module");
const coverage = require("./coverage.cjs");
const journal = require("./journal.cjs");
const scripts = require("./scripts.cjs");
const { before, health, ownPath, safely } = require("./task.cjs");

const RUNTIME = /[\\/]jest-runtime[\\/]build[\\/]index\.js$/;
const FRAMEWORK = /[\\/](jest-circus[\\/](build[\\/])?runner|jest-jasmine2[\\/]build[\\/]index)\.js$/;

function begin([config, , , , , , file]) {
  if (config.detectLeaks) return coverage.abandon(); // counting keeps the file's context alive, which is a leak
  if (!journal.isSandboxed) coverage.look(); // so that what globalSetup loaded is not taken for the first file's
  journal.enterSandbox();
  coverage.start();
  journal.begin(ownPath(file));
}

function end(globalConfig, result) {
  const isSeen = coverage.leaveSandbox();
  const isFiltered = Boolean(!isSeen || globalConfig.testNamePattern || result.testExecError);
  const failed = Boolean(result.numFailingTests || result.testExecError);
  journal.end({ failed, isFiltered, bails: Boolean(globalConfig.bail) });
}

function reporting(framework) {
  if (typeof framework !== "function") return framework;
  return new Proxy(framework, {
    apply(target, self, args) {
      const finish = async (result) => {
        if (journal.file) safely(() => end(args[0], result));
        await coverage.release().catch(() => (health.isSure = false));
        return result;
      };
      const fail = (error) => finish({ testExecError: true }).then(() => Promise.reject(error));
      return Reflect.apply(target, self, args).then(finish, fail);
    },
  });
}

function patch(module) {
  if (RUNTIME.test(module.filename)) before(module.exports, "default", begin);
  if (!FRAMEWORK.test(module.filename)) return;
  const { exports } = module;
  if (exports.default) module.exports = { ...exports, __esModule: true, default: reporting(exports.default) };
  else module.exports = reporting(exports);
}

function watch() {
  scripts.watch();
  const { load } = Module.prototype;
  Module.prototype.load = function (...args) {
    const result = load.apply(this, args);
    safely(() => patch(this));
    return result;
  };
}

module.exports = { watch };
//# sourceURL=node:internal/aftershock/jest
