// Evaluation for a value, alone or as one call of a session.
"use strict";

const { isUnfinished, lower } = require("./compile");
const { CannotCross, toPlain } = require("./values");

/**
 * What evaluation needs of the platform, which is Node or its imitation.
 * @typedef {object} Platform
 * @property {(specifier: string, options?: Options) => Promise<object>} import
 * @property {() => object} meta
 * @property {(value: unknown) => string} inspect
 */

let numbered = 0;
/** @type {unknown} The last value that a console showed. */
let lastShown;
/** @type {Set<string>} A session's names that were last declared with `const`. */
const constants = new Set();

/** @param {string} name @param {unknown} value */
function bind(name, value) {
  const existing = Object.getOwnPropertyDescriptor(globalThis, name);
  if (existing?.configurable === false) {
    throw new SyntaxError(`Identifier '${name}' has already been declared`);
  }
  const descriptor = { value, writable: true, enumerable: true, configurable: true };
  Object.defineProperty(globalThis, name, descriptor);
  constants.delete(name);
}

/** @returns {never} */
function refuseAssignment() {
  throw new TypeError("Assignment to constant variable.");
}

/** What a session's lowered code calls to keep its declarations in the global object. */
const sessionScope = {
  global: globalThis,
  constants: new Proxy(globalThis, { set: refuseAssignment }),
  bind,
  /** @param {string} name @param {() => unknown} get */
  bindImport(name, get) {
    bind(name, undefined);
    Object.defineProperty(globalThis, name, { get, set: refuseAssignment });
  },
  /** Lets the code assign a name, which keeps its value until then. @param {string} name @param {boolean} constant */
  declare(name, constant) {
    bind(name, globalThis[name]);
    if (constant) constants.add(name);
  },
};

/**
 * Compiles a job's source, throwing if it does not parse. The result runs it, and returns its
 * value or a promise of it.
 * @param {Job} job @param {Platform} platform
 * @returns {() => unknown}
 */
function prepare(job, platform) {
  // A function outlives its call, and its frames must still lead to the right source.
  const file = job.session && /\{|=>/.test(job.source) ? `[eval-${++numbered}]` : "[eval]";
  const named = [...constants].filter(
    (name) => job.source.includes(name) && !Object.hasOwn(job.inputs, name),
  );
  const lowered = lower(job.source, file, job.session ? "session" : "eval", job.typescript, named);
  const outer = native.compile(lowered.code, file, ["$runpen"]);
  return () => {
    for (const name of Object.keys(job.inputs)) bind(name, job.inputs[name]);
    const scope = { __proto__: sessionScope, import: platform.import, meta: platform.meta };
    const body = outer(scope);
    if (lowered.requests.length === 0) return body();
    return importAll(lowered, platform).then((namespaces) => body(...namespaces));
  };
}

/** @param {Lowered} lowered @param {Platform} platform */
async function importAll(lowered, platform) {
  const namespaces = [];
  for (const { specifier } of lowered.requests) namespaces.push(await platform.import(specifier));
  return namespaces;
}

/**
 * The reply that carries a value. For a reader, one that cannot cross goes as its printed form.
 * @param {unknown} value @param {Job} job @param {Platform} platform
 * @returns {Reply}
 */
function replyWith(value, job, platform) {
  if (value === undefined) return ["done"];
  if (job.mode === "console") {
    // As in Node, a `_` that the user has set stays.
    if (!Object.hasOwn(globalThis, "_") || Object.is(globalThis._, lastShown)) bind("_", value);
    lastShown = value;
    return ["printed", platform.inspect(value)];
  }
  try {
    return ["value", toPlain(value, job.limits, false)];
  } catch (error) {
    if (!(error instanceof CannotCross)) throw error;
    const { reply, message } = /** @type {any} */ (error);
    const isRead = job.session || job.mode === "notebook";
    if (reply === "unconvertible" && isRead) return ["printed", platform.inspect(value)];
    return [reply, `TypeError: ${message}`];
  }
}

module.exports = { isUnfinished, prepare, replyWith };
