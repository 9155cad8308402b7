// Checks of arguments, whose errors name the argument.
"use strict";

const { inspect, types } = require("node:util");

/** @typedef {(value: any, name: string) => any} Check returns the value as it is to be sent */

/**
 * @param {string} name
 * @param {string} wanted
 * @param {unknown} value
 */
function mismatch(name, wanted, value) {
  const shown = inspect(value, { depth: -1, maxStringLength: 60 });
  return `${name} must be ${wanted}, not ${shown}`;
}

/**
 * @param {string} wanted
 * @param {(value: any) => boolean} fits
 * @returns {Check}
 */
function kind(wanted, fits) {
  return (value, name) => {
    if (!fits(value)) throw new TypeError(mismatch(name, wanted, value));
    return value;
  };
}

const boolean = kind("a boolean", (value) => typeof value === "boolean");
const callable = kind("a function", (value) => typeof value === "function");
const number = kind("a number", (value) => typeof value === "number");
const signal = kind("an AbortSignal", (value) => typeof value?.throwIfAborted === "function");
const object = kind(
  "an object",
  (value) => typeof value === "object" && value !== null && !(Symbol.iterator in value),
);

/** @type {Check} */
function anything(value) {
  return value;
}

/** @type {Check} */
function string(value, name) {
  if (typeof value !== "string") throw new TypeError(mismatch(name, "a string", value));
  if (!value.isWellFormed()) throw new TypeError(`${name} holds a lone surrogate`);
  return value;
}

/** @type {Check} */
function bytes(value, name) {
  if (typeof value === "string") return Buffer.from(value);
  if (types.isUint8Array(value)) return value;
  throw new TypeError(mismatch(name, "a string or a Uint8Array", value));
}

/** @type {Check} */
function count(value, name) {
  if (Number.isSafeInteger(number(value, name)) && value >= 0) return value;
  throw new RangeError(mismatch(name, "a whole number from 0", value));
}

/** @type {Check} */
function milliseconds(value, name) {
  if (number(value, name) > 0 && value <= Number.MAX_SAFE_INTEGER) return value;
  throw new RangeError(mismatch(name, "a finite number above 0", value));
}

/**
 * Bytes, or text such as "256MiB", which the native module reads.
 *
 * @type {Check}
 */
function size(value, name) {
  return typeof value === "string" ? string(value, name) : count(value, name);
}

/**
 * @param {string[]} choices
 * @returns {Check}
 */
function oneOf(...choices) {
  return kind(`one of ${choices.join(", ")}`, (value) => choices.includes(value));
}

/**
 * @param {Check} check
 * @returns {Check}
 */
function listOf(check) {
  return (list, name) => {
    if (!Array.isArray(list)) throw new TypeError(mismatch(name, "an array", list));
    return Array.from(list, (item, index) => check(item, `${name}[${index}]`));
  };
}

/**
 * An object with any keys, less its `undefined` entries.
 *
 * @param {Check} check
 * @returns {Check}
 */
function recordOf(check) {
  return (record, name) => {
    const entries = Object.entries(object(record, name)).filter(([, item]) => item !== undefined);
    return Object.fromEntries(entries.map(([key, item]) => [key, check(item, `${name}.${key}`)]));
  };
}

/**
 * An object of optional fields. Any other key is an error, since a misspelt limit would not hold.
 *
 * @param {Record<string, Check>} checks
 * @returns {Check}
 */
function fields(checks) {
  return (given = {}, name) => {
    /** @type {Record<string, unknown>} */
    const checked = {};
    for (const key in object(given, name)) {
      if (given[key] === undefined) continue;
      if (!Object.hasOwn(checks, key)) {
        throw new TypeError(`${name}.${key} is unknown: use ${Object.keys(checks).join(", ")}`);
      }
      checked[key] = checks[key](given[key], `${name}.${key}`);
    }
    return checked;
  };
}

module.exports = {
  anything,
  boolean,
  bytes,
  callable,
  count,
  fields,
  listOf,
  milliseconds,
  object,
  oneOf,
  recordOf,
  signal,
  size,
  string,
};
