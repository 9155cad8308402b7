// `structuredClone`.
"use strict";

const { tagOf, types } = require("../node/types");
const { DOMException } = require("./events");

const ERRORS = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const UNCLONEABLE = /^(Promise|Weak(Map|Set|Ref)|(Async)?Generator|.* Iterator|Symbol)$/;

/** @param {unknown} root @param {Options} [options] */
function structuredClone(root, options) {
  const copies = new Map();

  /** @param {any} value */
  function clone(value) {
    if (Object(value) !== value && typeof value !== "symbol") return value;
    if (copies.has(value)) return copies.get(value);
    if (typeof value !== "object" || UNCLONEABLE.test(tagOf(value))) {
      const shown = typeof value === "object" ? `#<${tagOf(value)}>` : String(value);
      throw new DOMException(`${shown} could not be cloned.`, "DataCloneError");
    }
    const copy = emptyCopy(value);
    copies.set(value, copy);
    if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
      for (const key of Object.keys(value)) {
        if (key !== "__proto__") copy[key] = clone(value[key]);
        else
          Object.defineProperty(copy, key, {
            value: clone(value[key]),
            writable: true,
            enumerable: true,
            configurable: true,
          });
      }
    } else if (copy instanceof Map) {
      for (const [key, item] of value) copy.set(clone(key), clone(item));
    } else if (copy instanceof Set) {
      for (const item of value) copy.add(clone(item));
    } else if (copy instanceof Error) {
      for (const key of "cause" in value ? ["stack", "cause"] : ["stack"]) {
        Object.defineProperty(copy, key, {
          value: clone(value[key]),
          writable: true,
          enumerable: false,
          configurable: true,
        });
      }
    }
    return copy;
  }

  /** A copy without the values that it holds. @param {any} value @returns {any} */
  function emptyCopy(value) {
    if (Array.isArray(value)) return new Array(value.length);
    if (Object.getPrototypeOf(value) === Object.prototype) return {};
    if (types.isMap(value)) return new Map();
    if (types.isSet(value)) return new Set();
    if (types.isDate(value)) return new Date(value.getTime());
    if (types.isRegExp(value)) return new RegExp(value.source, value.flags);
    if (types.isArrayBuffer(value)) return value.slice(0);
    if (types.isBoxedPrimitive(value)) return Object(value.valueOf());
    if (ArrayBuffer.isView(value)) {
      return new globalThis[tagOf(value)](
        clone(value.buffer),
        value.byteOffset,
        value["length"] ?? value.byteLength,
      );
    }
    if (value instanceof Error)
      return new (Object.hasOwn(ERRORS, value.name) ? ERRORS[value.name] : Error)(value.message);
    return {};
  }

  const copy = clone(root);
  for (const buffer of options?.transfer ?? []) buffer.transfer?.();
  return copy;
}

module.exports = { structuredClone };
