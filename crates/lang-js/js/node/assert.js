// `assert`.
"use strict";

const { origin } = require("../driver/stack");
const { AssertionError } = require("./assertion-error");
const { isDeepEqual } = require("./equality");
const { expectType, invalidType } = require("./errors");
const { inspect } = require("./inspect/index");

/** @param {unknown} message the caller's @param {Options} failure @param {string} [fallback] @returns {never} */
function raise(message, failure, fallback) {
  if (message instanceof Error) throw message;
  throw new AssertionError({
    ...failure,
    message: message ?? fallback,
    generatedMessage: !message,
  });
}

/** The source of the call to `assert` that is running, if it fits on its line. */
function callingSource() {
  const call =
    /\b(?:\w*assert\w*(?:\.ok)?|ok)\(.*/i.exec(origin(new Error())?.text ?? "")?.[0] ?? "";
  let depth = 0;
  for (const { 0: token, index } of call.matchAll(/(["'`])(?:\\.|(?!\1).)*\1|[()]/g)) {
    if (token === "(") depth++;
    else if (token === ")" && --depth === 0) return call.slice(0, index + 1);
  }
  return undefined;
}

/** @param {unknown} value @param {unknown} [message] */
function ok(value, message) {
  if (value) return;
  const source = callingSource();
  const fallback = source && `The expression evaluated to a falsy value:\n\n  ${source}\n`;
  raise(message, { actual: value, expected: true, operator: "==" }, fallback);
}

/** @param {string} operator @param {(a: any, b: any) => boolean} holds */
const comparison = (operator, holds) =>
  /** @type {Callback} */ (
    (actual, expected, message) => {
      if (!holds(actual, expected)) raise(message, { actual, expected, operator });
    }
  );

/** @param {"match" | "doesNotMatch"} operator @param {string} complaint */
const pattern = (operator, complaint) =>
  /** @type {Callback} */ (
    (actual, expected, message) => {
      if (!(expected instanceof RegExp))
        throw invalidType("regexp", "an instance of RegExp", expected);
      if (typeof actual === "string" && expected.test(actual) === (operator === "match")) return;
      const fallback = `The input ${complaint} the regular expression ${expected}. Input:\n\n${inspect(actual)}\n`;
      raise(message, { actual, expected, operator }, fallback);
    }
  );

/** Why a thrown value is not the one expected, if it is not. @param {any} actual @param {any} expected */
function mismatch(actual, expected) {
  if (expected instanceof RegExp) {
    if (expected.test(String(actual))) return undefined;
    return `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(actual))}\n`;
  }
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && actual instanceof expected) return undefined;
    if (expected === Error || expected.prototype instanceof Error) {
      const detail = actual?.message ? `\n\nError message:\n\n${actual.message}` : "";
      const received =
        actual instanceof Error ? actual.constructor.name : inspect(actual, { depth: -1 });
      return `The error is expected to be an instance of "${expected.name}". Received "${received}"${detail}`;
    }
    const verdict = expected.call({}, actual);
    if (verdict === true) return undefined;
    const name = expected.name ? `"${expected.name}" ` : "";
    return `The ${name}validation function is expected to return "true". Received ${inspect(verdict)}\n\nCaught error:\n\n${actual}`;
  }
  const keys = [
    ...Object.keys(expected),
    ...(expected instanceof Error ? ["name", "message"] : []),
  ];
  const agrees = (/** @type {string} */ key) =>
    expected[key] instanceof RegExp && typeof actual?.[key] === "string"
      ? expected[key].test(actual[key])
      : key in Object(actual) && isDeepEqual(actual[key], expected[key], true);
  if (keys.every(agrees)) return undefined;
  class Comparison {}
  const pick = (/** @type {any} */ from) =>
    Object.assign(
      new Comparison(),
      Object.fromEntries(keys.filter((key) => key in Object(from)).map((key) => [key, from[key]])),
    );
  return new AssertionError({
    actual: pick(actual),
    expected: pick(expected),
    operator: "deepStrictEqual",
  }).message;
}

/** @typedef {{ error: any } | undefined} Caught */

/** @param {string} operator @param {string} noun @param {Caught} caught @param {any} expected @param {any} message */
function expectFailure(operator, noun, caught, expected, message) {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (!caught) {
    const text = `Missing expected ${noun}${expected?.name ? ` (${expected.name})` : ""}${message ? `: ${message}` : "."}`;
    raise(text, { expected, operator });
  }
  const problem = expected && mismatch(caught.error, expected);
  if (problem) raise(message, { actual: caught.error, expected, operator }, problem);
}

/** @param {string} operator @param {string} noun @param {Caught} caught @param {any} expected @param {any} message */
function expectSuccess(operator, noun, caught, expected, message) {
  if (!caught) return;
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (expected && mismatch(caught.error, expected)) throw caught.error;
  const text = `Got unwanted ${noun}${message ? `: ${message}` : "."}\nActual message: "${caught.error?.message}"`;
  raise(text, { actual: caught.error, expected, operator });
}

/** @param {Callback} work @returns {Caught} */
function attempt(work) {
  expectType(work, "function", "fn");
  try {
    work();
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** @param {any} work @returns {Promise<Caught>} */
async function settle(work) {
  const promise = typeof work === "function" ? work() : work;
  if (typeof promise?.then !== "function")
    throw invalidType("promiseFn", "of type function or an instance of Promise", promise);
  return promise.then(
    () => undefined,
    (/** @type {unknown} */ error) => ({ error }),
  );
}

/** @param {unknown} a @param {unknown} b */
const looselyEqual = (a, b) => a == b || Object.is(a, b);

/** @type {Record<string, Callback>} */
const checks = {
  ok,
  equal: comparison("==", looselyEqual),
  notEqual: comparison("!=", (a, b) => !looselyEqual(a, b)),
  strictEqual: comparison("strictEqual", Object.is),
  notStrictEqual: comparison("notStrictEqual", (a, b) => !Object.is(a, b)),
  deepEqual: comparison("deepEqual", (a, b) => isDeepEqual(a, b, false)),
  notDeepEqual: comparison("notDeepEqual", (a, b) => !isDeepEqual(a, b, false)),
  deepStrictEqual: comparison("deepStrictEqual", (a, b) => isDeepEqual(a, b, true)),
  notDeepStrictEqual: comparison("notDeepStrictEqual", (a, b) => !isDeepEqual(a, b, true)),
  match: pattern("match", "did not match"),
  doesNotMatch: pattern("doesNotMatch", "was expected to not match"),
  throws: (work, expected, message) =>
    expectFailure("throws", "exception", attempt(work), expected, message),
  doesNotThrow: (work, expected, message) =>
    expectSuccess("doesNotThrow", "exception", attempt(work), expected, message),
  rejects: async (work, expected, message) =>
    expectFailure("rejects", "rejection", await settle(work), expected, message),
  doesNotReject: async (work, expected, message) =>
    expectSuccess("doesNotReject", "rejection", await settle(work), expected, message),
  fail: (message) => raise(message, { operator: "fail" }, "Failed"),
  ifError(value) {
    if (value === null || value === undefined) return;
    const shown = typeof value.message === "string" ? value.message : inspect(value);
    raise(`ifError got unwanted exception: ${shown}`, {
      actual: value,
      expected: null,
      operator: "ifError",
    });
  },
};

/** @type {Callback} */
const strict = (value, message) => ok(value, message);
Object.assign(strict, checks, {
  AssertionError,
  strict,
  equal: checks.strictEqual,
  notEqual: checks.notStrictEqual,
  deepEqual: checks.deepStrictEqual,
  notDeepEqual: checks.notDeepStrictEqual,
});

module.exports = Object.assign(ok, checks, { AssertionError, strict });
