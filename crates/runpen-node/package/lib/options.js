// The options of a workspace and of each kind of call.
"use strict";

const { fileURLToPath } = require("node:url");

const check = require("./check.js");
const { checkTool } = require("./tools.js");
const { encode } = require("./values.js");

const { anything, callable, count, fields, listOf, recordOf, size, string } = check;

const HOOKS = ["route", "preCommand", "preOp", "preSession"];

/** @type {check.Check} */
function hostPath(path, name) {
  return path instanceof URL ? fileURLToPath(path) : string(path, name);
}

const mountFields = fields({
  path: hostPath,
  files: (files, name) => encode(recordOf(check.bytes)(files, name), name),
  mode: check.oneOf("ro", "rw", "overlay"),
});

/** @type {check.Check} */
function mount(given, name) {
  if (typeof given === "string" || given instanceof URL) return { path: hostPath(given, name) };
  const checked = mountFields(given, name);
  if ("path" in checked === "files" in checked) {
    throw new TypeError(`${name} must have either path or files`);
  }
  return checked;
}

const hookFields = fields(Object.fromEntries(HOOKS.map((hook) => [hook, callable])));

/**
 * A policy may be an instance of a class, with state of its own and methods that are inherited.
 *
 * @type {check.Check}
 */
function policy(given, name) {
  const prototype = Object.getPrototypeOf(check.object(given, name));
  if (prototype === Object.prototype) hookFields(given, name);
  const defined = HOOKS.filter((hook) => given[hook] !== undefined);
  if (defined.length === 0) throw new TypeError(`${name} must have one of ${HOOKS.join(", ")}`);
  const bind = (/** @type {string} */ hook) => callable(given[hook], `${name}.${hook}`).bind(given);
  return Object.fromEntries(defined.map((hook) => [hook, bind(hook)]));
}

const limits = {
  timeoutMs: check.milliseconds,
  memory: size,
  limits: fields({
    output: size,
    heldBytes: size,
    diskGrowth: size,
    sourceBytes: size,
    valueBytes: size,
    valueDepth: count,
    filesCreated: count,
    openFiles: count,
    toolCalls: count,
    toolCallsInFlight: count,
  }),
};
const surroundings = { language: string, env: recordOf(string), cwd: string, ...limits };
const control = { signal: check.signal, data: anything, onOutput: callable };
const call = { ...surroundings, ...control, engine: string, stdin: check.bytes };

module.exports = {
  workspaceOptions: fields({
    mounts: recordOf(mount),
    tools: recordOf(checkTool),
    toolServers: recordOf(check.object),
    policy,
    engines: listOf(string),
    preload: listOf(string),
    unconfined: check.boolean,
    ...surroundings,
  }),
  runOptions: fields({ ...call, args: listOf(string) }),
  evalOptions: fields({ ...call, inputs: check.object }),
  sessionOptions: fields({ language: string }),
  fileProgram: fields({ file: string }),
  toolCallOptions: fields(control),
  readOptions: fields({ encoding: check.oneOf("utf8", "utf-8"), maxBytes: count }),
};
