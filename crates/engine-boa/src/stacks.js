// Gives Boa's errors the `stack` that V8's have. This is the body of a function of the driver's
// `main`, and returns the function that reports a stack overflow.
"use strict";

const { Error, Number, Object, RangeError, WeakMap } = globalThis;
const boaStack = Object.getOwnPropertyDescriptor(Error.prototype, "stack").get;

/** @param {string} trace as Boa writes it @returns {CallSite[]} */
function sitesOf(trace) {
  return [...trace.matchAll(/^ {4}at (.*?) \((.+):(\d+):(\d+)\)$/gm)].map(
    ([, name, file, line, column]) => ({
      getFunctionName: () => name,
      getFileName: () => file,
      // Every function is compiled with one line before it.
      getLineNumber: () => Number(line) - 1,
      getColumnNumber: () => Number(column),
    }),
  );
}

/** A comment, a quoted string or a property, which are skipped, or else a name. */
const TOKEN = /\/\/.*|\/\*[^]*?\*\/|(["'])(?:\\.|(?!\1).)*\1|(?:typeof\s+|(?<!\.)\.)[\w$]+|[\w$]+/g;

/**
 * Boa records no place for a name, so the frame of a `ReferenceError` gives that of the function or
 * call around it. The name's first use from there on is the better answer.
 * @param {{ message: string }} error @param {CallSite[]} sites
 */
function locateName(error, sites) {
  const name = /^([\w$]+) is not defined$/.exec(error.message)?.[1];
  const code = name && sites.length > 0 && main.codeOf(sites[0].getFileName());
  if (!code) return sites;
  const skipped = Math.max(sites[0].getLineNumber() - 1, 0);
  const rest = code.split("\n").slice(skipped).join("\n");
  for (const token of rest.matchAll(TOKEN)) {
    if (token[0] !== name) continue;
    const before = rest.slice(0, token.index).split("\n");
    const place = {
      getLineNumber: () => skipped + before.length,
      getColumnNumber: () => before.at(-1).length + 1,
    };
    return [{ ...sites[0], ...place }, ...sites.slice(1)];
  }
  return sites;
}

/** @type {WeakMap<object, string>} */
const stacks = new WeakMap();

Object.defineProperty(Error.prototype, "stack", {
  get() {
    const trace = stacks.has(this) ? undefined : boaStack.call(this);
    if (trace !== undefined)
      stacks.set(this, main.prepareStack(this, locateName(this, sitesOf(trace))));
    return stacks.get(this);
  },
  set(stack) {
    stacks.set(this, stack);
  },
});

/** @param {object} target @param {Function} [above] */
function captureStackTrace(target, above) {
  const trace = boaStack.call(new Error());
  const get = () => {
    const sites = sitesOf(trace);
    const last = above?.name
      ? sites.findIndex((site) => site.getFunctionName() === above.name)
      : -1;
    return main.prepareStack(target, sites.slice(last + 1));
  };
  const set = (/** @type {unknown} */ value) =>
    Object.defineProperty(target, "stack", { value, writable: true, configurable: true });
  Object.defineProperty(target, "stack", { get, set, configurable: true });
}
Object.defineProperty(Error, "captureStackTrace", {
  value: captureStackTrace,
  writable: true,
  configurable: true,
});

// @ts-expect-error: the file is the body of a function.
return (/** @type {string} */ trace) => {
  const error = new RangeError("Maximum call stack size exceeded");
  error.stack = main.prepareStack(error, sitesOf(trace));
  main.raise(error);
};
