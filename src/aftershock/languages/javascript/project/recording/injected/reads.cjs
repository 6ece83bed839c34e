// The repository's files that are read.
"use strict";

const fs = require("fs");
const { isTool } = require("./callers.cjs");
const journal = require("./journal.cjs");
const { before, ownPath } = require("./task.cjs");

function note(file) {
  const isPath = typeof file === "string" || Buffer.isBuffer(file) || file?.protocol === "file:";
  const path = isPath && ownPath(file);
  const { reads, toolReads } = journal.current();
  if (!path || reads.has(path)) return;
  (isTool() ? toolReads : reads).add(path);
}

function writesOnly(flags) {
  return typeof flags === "string" ? /^(w|a(?!.*\+))/.test(flags) : flags & fs.constants.O_WRONLY;
}

function watch() {
  for (const [owner, suffix] of [[fs, ""], [fs, "Sync"], [fs.promises, ""]]) {
    for (const name of ["readFile", "copyFile", "cp", "createReadStream", "openAsBlob"]) {
      before(owner, name + suffix, ([file]) => note(file));
    }
    before(owner, `open${suffix}`, ([file, flags]) => writesOnly(flags) || note(file));
  }
  before(process, "loadEnvFile", ([file = ".env"]) => note(file));
}

module.exports = { watch };
//# sourceURL=node:internal/aftershock/reads
