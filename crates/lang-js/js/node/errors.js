// Errors with Node's codes and wording.
"use strict";

/**
 * @param {ErrorConstructor | TypeErrorConstructor} Kind
 * @param {string} code
 * @param {string} message
 */
function coded(Kind, code, message) {
  return Object.assign(new Kind(message), { code });
}

/** @param {unknown} value */
const show = (value) => require("./inspect/index").inspect(value, { depth: -1 });

/** @param {any} value */
function received(value) {
  if (value === null || value === undefined) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : show(value);
  }
  const long = typeof value === "string" && value.length > 28;
  return `type ${typeof value} (${show(long ? `${value.slice(0, 25)}...` : value)})`;
}

/** @param {string} name @param {string} expected such as `of type string` @param {unknown} value */
function invalidType(name, expected, value) {
  const subject = name.endsWith("argument") ? name : `"${name}" argument`;
  const message = `The ${subject} must be ${expected}. Received ${received(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

/** @param {string} name @param {unknown} value */
function invalidValue(name, value, reason = "is invalid") {
  const message = `The argument '${name}' ${reason}. Received ${show(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_VALUE", message);
}

/** @param {string} name @param {string} range @param {unknown} value */
function outOfRange(name, range, value) {
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${show(value)}`;
  return coded(RangeError, "ERR_OUT_OF_RANGE", message);
}

/** @param {unknown} value @param {string} type @param {string} name */
function expectType(value, type, name) {
  if (typeof value !== type) throw invalidType(name, `of type ${type}`, value);
}

/** @param {any} value @param {string} name @param {number} min @param {number} max */
function expectInteger(value, name, min, max) {
  expectType(value, "number", name);
  if (!Number.isInteger(value)) throw outOfRange(name, "an integer", value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} and <= ${max}`, value);
}

/** @param {unknown} cause the reason of the signal */
function aborted(cause) {
  const error = new Error("The operation was aborted", { cause });
  return Object.assign(error, { code: "ABORT_ERR", name: "AbortError" });
}

/** The error for a part of Node that these engines lack. @param {string} what */
function unavailable(what) {
  return coded(Error, "ERR_NOT_AVAILABLE", `${what} is not available here`);
}

/** @param {any} error */
const isUnavailable = (error) => error instanceof Error && error.code === "ERR_NOT_AVAILABLE";

/** Functions that say that they are not available. @param {string} owner @param {string} names */
function unavailableFunctions(owner, names) {
  const refuse = (/** @type {string} */ name) =>
    function () {
      throw unavailable(`${owner}.${name}`);
    };
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, refuse(name)]));
}

module.exports = {
  aborted,
  coded,
  expectInteger,
  expectType,
  invalidType,
  invalidValue,
  isUnavailable,
  outOfRange,
  unavailable,
  unavailableFunctions,
};
