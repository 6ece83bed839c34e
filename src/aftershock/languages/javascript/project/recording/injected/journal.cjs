// What has been seen, and the records that are made of it. `records.py` reads them.
//
// Jest and Vitest's vm pools load modules anew in each sandbox, so what those do is `passing`. All else is
// `lasting`: it may have left a value in a module, so it counts for each later file of this process too.
"use strict";

const { write } = require("./storage.cjs");
const { health, safely, task } = require("./task.cjs");

const { stringify } = JSON;
const { bigint: now } = process.hrtime;
const empty = () => ({ scripts: new Map(), reads: new Set(), toolReads: new Set(), children: new Set() });

const journal = { lasting: empty(), passing: empty(), file: "", isSandboxed: false, look() {}, exiting() {} };
let serial = 0;
let began = now();

journal.current = () => (journal.file && journal.isSandboxed ? journal.passing : journal.lasting);

// Between the files of a runner's worker, where no code of the project runs.
journal.isIdle = () => Boolean(task.isTool && serial && !journal.file);

journal.begin = (file) => {
  journal.file = file;
  began = now();
  write(`${task.id}-${++serial}.began`, file);
};

// After a look at the coverage. `result` is { failed, isFiltered, bails }.
journal.end = (result) => {
  const seconds = Number(now() - began) / 1e9;
  save(`${task.id}-${serial}`, [journal.lasting, journal.passing], { file: journal.file, seconds, ...result });
  journal.file = "";
};

journal.enterSandbox = () => Object.assign(journal, { isSandboxed: true, passing: empty() });

function save(name, parts, fields) {
  const all = (key) => parts.flatMap((part) => [...part[key]]);
  const scripts = all("scripts").map(([{ path, text }, ranges]) => ({ path, text, functions: [...ranges.values()] }));
  const lists = { scripts, reads: all("reads"), toolReads: all("toolReads"), children: all("children") };
  write(`${name}.json`, stringify({ ...fields, ...lists, isSure: health.isSure }));
}

function exit() {
  if (journal.isIdle()) return;
  journal.look();
  journal.exiting();
  if (!task.isTool) save(task.id, [journal.lasting], {}); // what a runner's worker did is in the records of its files
}

// A listener would run before those of the project, and could be counted or removed.
journal.watch = () => {
  const emit = new Proxy(process.emit, {
    apply(target, self, args) {
      try {
        return Reflect.apply(target, self, args);
      } finally {
        if (args[0] === "exit" && self === process && process._exiting) safely(exit);
      }
    },
  });
  Object.defineProperty(process, "emit", { value: emit, configurable: true, writable: true });
};

module.exports = journal;
//# sourceURL=node:internal/aftershock/journal
