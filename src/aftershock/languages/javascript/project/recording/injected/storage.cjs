// Files, by functions that were taken before a test could mock them.
"use strict";

const { closeSync, existsSync, fstatSync, openSync, readSync, renameSync, writeSync } = require("fs");
const { task } = require("./task.cjs");

function read(path) {
  if (!existsSync(path)) return "";
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.alloc(fstatSync(file).size);
    return bytes.toString("utf8", 0, readSync(file, bytes, 0, bytes.length, 0));
  } finally {
    closeSync(file);
  }
}

// Renamed into place, since the process may be killed at any moment.
function write(name, text) {
  const path = `${task.scratch}/${name}`;
  if (existsSync(path)) return;
  const draft = `${task.scratch}/${task.id}.draft`;
  const file = openSync(draft, "w");
  try {
    const bytes = Buffer.from(text);
    for (let done = 0; done < bytes.length; ) done += writeSync(file, bytes, done);
  } finally {
    closeSync(file);
  }
  renameSync(draft, path);
}

module.exports = { read, write };
//# sourceURL=node:internal/aftershock/storage
