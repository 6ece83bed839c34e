// Give each process and thread that is started a task of its own, and note that its record is to be expected.
"use strict";

const childProcess = require("child_process");
const threads = require("worker_threads");
const { isCompiler, isTool } = require("./callers.cjs");
const journal = require("./journal.cjs");
const { VARIABLE, before, task } = require("./task.cjs");

const { stringify } = JSON;
const UNSEEN = "unseen"; // no record has this name
const NODE = /(^|[\\/])node(js|\.exe)?$/;
const PLAIN_NODE_COMMAND = /^"?([^\s"]*[\\/])?node(\.exe)?"? [^;&|<>`$\n]*$/;
// Under the permission model Node would refuse to load us, and end.
const FORBIDS_US = /--(experimental-)?(permission|policy)/;
let serial = 0;

// The variables to change in the child's environment. Another program than Node may do more than its record shows.
function enrol(environment, words, isOnlyNode) {
  const isOurs = journal.file ? isCompiler() : isTool();
  const id = `${task.id}.${++serial}`;
  if (!isOurs) journal.current().children.add(isOnlyNode ? id : UNSEEN);
  if (!(VARIABLE in environment)) return {};
  const options = environment.NODE_OPTIONS || "";
  if (FORBIDS_US.test(`${words.join(" ")} ${options}`)) return { NODE_OPTIONS: options.replace(task.option, "") };
  if (isOurs && journal.file) return {};
  return { [VARIABLE]: stringify({ ...task, id, isTool: isOurs, runner: journal.file ? "" : task.runner }) };
}

function spawning([options]) {
  const { file, args = [], envPairs = [] } = options;
  const environment = Object.fromEntries(envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
  const isOnlyNode = NODE.test(file) || (args[1] === "-c" && PLAIN_NODE_COMMAND.test(args[2]));
  for (const [name, value] of Object.entries(enrol(environment, args, isOnlyNode))) {
    const at = envPairs.findIndex((pair) => pair.startsWith(`${name}=`));
    if (at >= 0) envPairs[at] = `${name}=${value}`;
  }
}

// The options follow the list of arguments, if there is one. What Node will refuse is left for it to refuse.
function spawningSync(args, isShell) {
  const hasList = !isShell && (Array.isArray(args[1]) || (args[1] == null && args.length > 2));
  const at = hasList ? 2 : 1;
  const options = args[at] ?? {};
  if (typeof options !== "object" || Array.isArray(options)) return;
  const words = [args[0], ...((hasList && args[1]) || [])].map(String);
  const isOnlyNode = isShell || options.shell ? PLAIN_NODE_COMMAND.test(words.join(" ")) : NODE.test(words[0]);
  args[at] = withChanges(options, enrol(options.env || process.env, words, isOnlyNode));
}

function threading(args) {
  const options = args[1] ?? {};
  const isShared = options.env === threads.SHARE_ENV;
  args[1] = withChanges(options, enrol(isShared ? {} : options.env || process.env, [], true));
}

function withChanges(options, changes) {
  if (!Object.keys(changes).length) return options;
  const env = {};
  for (const name in options.env || process.env) env[name] = (options.env || process.env)[name]; // inherited ones count
  return { ...options, env: { ...env, ...changes } };
}

function watch() {
  before(childProcess.ChildProcess.prototype, "spawn", spawning);
  before(childProcess, "spawnSync", (args) => spawningSync(args, false));
  before(childProcess, "execFileSync", (args) => spawningSync(args, false));
  before(childProcess, "execSync", (args) => spawningSync(args, true));
  before(threads, "Worker", threading);
}

module.exports = { watch };
//# sourceURL=node:internal/aftershock/children
