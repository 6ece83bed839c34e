// The text that V8 ran for each of the repository's scripts, and the functions of it that ran.
"use strict";

const vm = require("vm");
const journal = require("./journal.cjs");
const { read, write } = require("./storage.cjs");
const { before, scriptPath, task } = require("./task.cjs");

const compiled = new Map(); // by length and path, which is all that V8's coverage tells of a script
const known = new Map(); // by V8's id
const awaited = new Set(); // those compiled for a sandbox, until V8 shows a new script for them
let hasRecompiled = false;

// Since the last call: whether V8 made a new script of each text, and whether any of them was one that it had before.
function novelty() {
  const found = { isAllNew: !awaited.size, hasRecompiled };
  awaited.clear();
  hasRecompiled = false;
  return found;
}

function note({ scriptId, url, functions }, textOf) {
  if (!functions.some((it) => it.ranges[0].count)) return;
  if (!known.has(scriptId)) known.set(scriptId, identify(url, functions[0].ranges[0], () => textOf(scriptId)));
  const script = known.get(scriptId);
  if (!script) return;
  const { scripts } = script.isPassing ? journal.passing : journal.lasting;
  if (!scripts.has(script)) scripts.set(script, new Map());
  const ranges = scripts.get(script);
  for (const { ranges: [{ startOffset, endOffset, count }], functionName } of functions) {
    const key = `${startOffset} ${endOffset} ${functionName}`;
    if (count || !ranges.has(key)) ranges.set(key, [startOffset, endOffset, count > 0, Boolean(functionName)]);
  }
}

// The debugger knows every text, but starting it takes tens of milliseconds.
function identify(url, whole, askDebugger) {
  const path = scriptPath(url);
  if (!path) return null;
  const file = `${task.root}/${path}`;
  const given = compiled.get(`${whole.endOffset} ${path}`);
  awaited.delete(`${whole.endOffset} ${path}`);
  let text = given ? given.text : read(file);
  if (whole.startOffset || !whole.count) text = ""; // it was loaded while nothing was counting
  else if (text.length !== whole.endOffset) text = askDebugger();
  const name = `${require("crypto").createHash("sha256").update(text).digest("hex")}.text`;
  write(name, text);
  const mayBeNative = require.cache[require("path").resolve(file)] && text === read(file);
  return { path, text: name, isPassing: Boolean(given?.isInContext && journal.isSandboxed && !mayBeNative) };
}

// `compiling` is told of each text before it runs, with its context if that is given.
function watch(compiling = () => {}) {
  const keep = (text, options, isInContext, context) => {
    const path = scriptPath(options?.filename ?? options?.identifier ?? options);
    const key = `${text.length} ${path}`;
    if (path && isInContext) awaited.add(key);
    if (path && isInContext && compiled.has(key)) hasRecompiled = true;
    if (path) compiled.set(key, { text, isInContext });
    compiling(context);
  };
  before(vm, "runInThisContext", ([text, options]) => keep(text, options, false, globalThis));
  before(vm, "runInContext", ([text, context, options]) => keep(text, options, true, context));
  before(vm, "compileFunction", ([text, , options]) => keep(text, options, Boolean(options?.parsingContext)));
  before(vm, "Script", ([text, options]) => keep(text, options, true));
  before(vm, "SourceTextModule", ([text, options]) => keep(text, options, Boolean(options?.context)));
}

module.exports = { note, novelty, watch };
//# sourceURL=node:internal/aftershock/scripts
