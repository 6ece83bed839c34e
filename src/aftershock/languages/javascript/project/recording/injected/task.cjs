// What this process or thread is to record, and how the other parts attach themselves without being noticed.
"use strict";

const { isAbsolute, resolve, sep } = require("path");
const { fileURLToPath } = require("url");

const VARIABLE = "AFTERSHOCK_NODE_RECORDING";

// { root, scratch, id, runner, isTool }. `runner` is empty below a test, which may well start a runner of its own.
const task = JSON.parse(process.env[VARIABLE] || "null");
if (task) process.env[VARIABLE] = ""; // or Node's own threads, such as that of a loader, would take it for theirs

const health = { isSure: true };

// A fault of ours must not reach the tests. It only makes the record doubtful.
function safely(action) {
  try {
    return action();
  } catch {
    health.isSure = false;
  }
}

// A proxy keeps the function's name, length and properties. `look` may replace arguments in the list that it gets.
function before(owner, name, look) {
  if (typeof owner[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(target, self, args) {
      safely(() => look(args, self));
      return Reflect.apply(target, self, args);
    },
    construct(target, args, subclass) {
      safely(() => look(args));
      return Reflect.construct(target, args, subclass);
    },
  });
}

// The path from the repository's root, or "" for what is installed or lies outside.
function ownPath(file) {
  let path = String(file);
  if (path.startsWith("file:")) path = fileURLToPath(path);
  path = resolve(path);
  if (!path.startsWith(task.root + sep)) return "";
  path = path.slice(task.root.length + 1).split(sep).join("/");
  // Vite bundles its configuration, with the project's code that it imports, into .vite-temp.
  return /(^|\/)(node_modules\/(?!\.vite-temp\/)|\.git\/|\.yarn\/|\.pnp\.)/.test(path) ? "" : path;
}

function scriptPath(name) {
  const isFile = typeof name === "string" && (name.startsWith("file:") || isAbsolute(name));
  return isFile && !name.includes("\0") ? ownPath(name).split("?")[0] : "";
}

module.exports = { VARIABLE, before, health, ownPath, safely, scriptPath, task };
//# sourceURL=node:internal/aftershock/task
