// Deep equality, strict and loose.
"use strict";

const { namedKeys, ownKeys, tagOf, types } = require("./types");

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {unknown} left @param {unknown} right @param {boolean} strict */
function isDeepEqual(left, right, strict) {
  /** @type {Map<object, object[]>} Pairs being compared, which count as equal if met again. */
  const open = new Map();

  /** @param {any} a @param {any} b @returns {boolean} */
  function equal(a, b) {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return !strict && !isObject(a) && !isObject(b) && a == b;
    if (strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    if (tagOf(a) !== tagOf(b)) return false;
    const partners = open.get(a) ?? [];
    if (partners.includes(b)) return true;
    open.set(a, [...partners, b]);
    const same = sameContents(a, b) && sameProperties(a, b);
    if (partners.length > 0) open.set(a, partners);
    else open.delete(a);
    return same;
  }

  /** @param {any} a @param {any} b */
  function sameContents(a, b) {
    if (Array.isArray(a)) return a.length === b.length;
    if (types.isDate(a)) return Object.is(a.getTime(), b.getTime());
    if (types.isRegExp(a)) return `${a}` === `${b}` && a.lastIndex === b.lastIndex;
    if (a instanceof Error)
      return ["name", "message", "cause", "errors"].every((key) => equal(a[key], b[key]));
    if (types.isArrayBuffer(a) || ArrayBuffer.isView(a))
      return native.call("compare", bytesIn(a), bytesIn(b)) === 0;
    if (types.isBoxedPrimitive(a)) return Object.is(a.valueOf(), b.valueOf());
    if (types.isSet(a) || types.isMap(a)) return a.size === b.size && sameMembers(a, b);
    return tagOf(a) !== "URL" || a.href === b.href;
  }

  /** Pairs each entry of one map or set with an equal one of the other. @param {any} a @param {any} b */
  function sameMembers(a, b) {
    const matches = (/** @type {any} */ other, /** @type {any[]} */ [key, value]) =>
      other.has(key) && (types.isSet(other) || equal(value, other.get(key)));
    const mine = [...a.entries()].filter((entry) => !matches(b, entry));
    if (mine.length === 0) return true;
    const theirs = [...b.entries()].filter((entry) => !matches(a, entry));
    return mine.every(([key, value]) => {
      const index = theirs.findIndex(
        (entry) => equal(key, entry[0]) && (value === key || equal(value, entry[1])),
      );
      return index >= 0 && theirs.splice(index, 1);
    });
  }

  /** @param {any} a @param {any} b */
  function sameProperties(a, b) {
    const keysOf = ArrayBuffer.isView(a) ? namedKeys : strict ? ownKeys : Object.keys;
    const keys = keysOf(a);
    if (keys.length !== keysOf(b).length) return false;
    for (const key of keys) {
      if (!Object.prototype.propertyIsEnumerable.call(b, key) || !equal(a[key], b[key]))
        return false;
    }
    return true;
  }

  return equal(left, right);
}

/** @param {any} value a buffer or a view of one */
const bytesIn = (value) =>
  new Uint8Array(value.buffer ?? value, value.byteOffset, value.byteLength);

module.exports = { isDeepEqual };
