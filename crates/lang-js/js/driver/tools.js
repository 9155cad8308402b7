// The `tools` global, and the calls that it has in flight.
"use strict";

const { toPlain } = require("./values");

/** The failure of a tool, with the tool's own message. */
class ToolError extends Error {}
Object.defineProperty(ToolError.prototype, "name", {
  value: "ToolError",
  writable: true,
  configurable: true,
});

/** @typedef {{ resolve: Callback, reject: Callback, error: Error }} Call */
/** @type {Map<number, Call>} Calls that have not finished. */
const calls = new Map();
/** @type {Map<number, [string, unknown]>} Those of them that the host has no room for yet. */
const queued = new Map();
let nextId = 0;
/** @type {Job["limits"]} */
let limits;

/** @param {string} name @param {unknown} args */
function call(name, args) {
  // Made now, so that its stack shows the caller.
  const error = new ToolError();
  return new Promise((resolve, reject) => {
    const plain = toPlain(args ?? {}, limits, true);
    const id = nextId++;
    calls.set(id, { resolve, reject, error });
    if (queued.size > 0 || !offer(id, name, plain)) queued.set(id, [name, plain]);
  });
}

/** False if the host has no room for the call yet. @param {number} id @param {string} name @param {unknown} args */
function offer(id, name, args) {
  try {
    return native.call("tool_start", id, name, args);
  } catch (message) {
    settle(id, false, `${message}`);
    return true;
  }
}

/** @param {number} id @param {boolean} ok @param {unknown} value or the failure's message */
function settle(id, ok, value) {
  const { resolve, reject, error } = calls.get(id);
  calls.delete(id);
  if (ok) resolve(value);
  else
    reject(Object.defineProperty(error, "message", { value, writable: true, configurable: true }));
}

/**
 * Waits until a call has finished or `seconds` have passed, and settles the promises of all that
 * have. With no call in flight this is a sleep.
 * @param {number | null} seconds
 */
function wait(seconds) {
  for (const [id, ok, value] of native.call("wait", seconds)) settle(id, ok, value);
  for (const [id, [name, args]] of queued) {
    if (!offer(id, name, args)) break;
    queued.delete(id);
  }
}

/** Forgets the calls of an earlier job, which the host has dropped. @param {Job} job */
function begin(job) {
  limits = job.limits;
  if (calls.size > 0) {
    calls.clear();
    queued.clear();
  }
}

/** What the language and its libraries probe any object for. */
const PROBED = ["then", "toJSON", "inspect", "nodeType", "$$typeof", "asymmetricMatch", "length"];
/** @type {Map<unknown, () => string>} What `help` says of each tool and namespace. */
const helps = new Map();

/**
 * The `tools` object, or one of its namespaces. It asks the host for each name on first use, since
 * tools come and go.
 * @param {(tool: Callback) => Callback} wrap is given each tool
 * @returns {object}
 */
function makeTools(wrap = (tool) => tool, prefix = "") {
  /** @type {Record<string | symbol, unknown>} */
  const known = prefix ? {} : Object.defineProperty({}, "ToolError", { value: ToolError });

  /** @returns {string[]} */
  function members() {
    const paths = native.call("tools").filter((/** @type {string} */ it) => it.startsWith(prefix));
    return paths.map((/** @type {string} */ path) => path.slice(prefix.length).split(".")[0]);
  }

  /** Gives the host's reason if there is no such member. @param {string | symbol} name */
  function load(name) {
    if (typeof name === "symbol" || Object.hasOwn(known, name)) return undefined;
    const path = prefix + name;
    let stub;
    try {
      stub = native.call("tool_help", path);
    } catch (message) {
      return `${message}`;
    }
    let value;
    if (stub === null) {
      value = makeTools(wrap, `${path}.`);
    } else {
      const isSearch = path === "search_tools";
      value = wrap((args) =>
        call(path, isSearch && typeof args === "string" ? { query: args } : args),
      );
      helps.set(Object.defineProperty(value, "name", { value: name }), () => stub);
    }
    Object.defineProperty(known, name, { value, enumerable: true, writable: true });
    return undefined;
  }

  const tools = new Proxy(known, {
    get(_, name) {
      const reason = load(name);
      if (reason === undefined || name in known || PROBED.includes(String(name)))
        return known[name];
      throw new TypeError(reason);
    },
    has: (_, name) => (load(name), name in known),
    getOwnPropertyDescriptor: (_, name) => (
      load(name),
      Reflect.getOwnPropertyDescriptor(known, name)
    ),
    ownKeys: () => (members().forEach(load), Reflect.ownKeys(known)),
  });
  // Node prints the target of a proxy, and asks no trap.
  const inspect = Symbol.for("nodejs.util.inspect.custom");
  Object.defineProperty(known, inspect, { value: () => ({ ...tools }) });
  helps.set(tools, () =>
    members()
      .filter((name, at, all) => all.indexOf(name) === at)
      .join("\n"),
  );
  return tools;
}

/** Prints a tool's stub, or the names in a namespace. @param {unknown} subject */
function help(subject) {
  const describe = helps.get(subject);
  if (!describe) throw new TypeError("help takes `tools`, a tool or a namespace of tools");
  console.log(describe().trimEnd());
}

module.exports = { ToolError, begin, busy: () => calls.size > 0, help, makeTools, wait };
