// From a guest's value to plain data that can cross to the host.
"use strict";

/** Why a value cannot cross. `reply` is the tag of the reply that says so. */
class CannotCross extends TypeError {
  /** @param {"unconvertible" | "too_large" | "too_deep"} reply @param {string} message */
  constructor(reply, message) {
    super(message);
    Object.defineProperty(this, "reply", { value: reply });
  }
}

/** @param {string} what */
const refuse = (what) => new CannotCross("unconvertible", `${what} cannot cross to the host`);

/**
 * Copies `root` as null, booleans, numbers, bigints, strings, Uint8Arrays, arrays and objects with
 * no prototype. The count of bytes is a floor that stops a runaway copy; the host counts exactly.
 * @param {unknown} root
 * @param {Job["limits"]} limits
 * @param {boolean} instances whether an instance of a class crosses as its properties
 */
function toPlain(root, limits, instances) {
  const ancestors = new Set();
  let bytes = 0;

  /** @param {number} count */
  function charge(count) {
    bytes += count;
    if (bytes > limits.bytes) {
      const limit = `the limit is ${limits.bytes} bytes (raise it with Limits::value_bytes)`;
      throw new CannotCross("too_large", `the value is too large: ${limit}`);
    }
  }

  /** @param {any} value @returns {unknown} */
  function copy(value) {
    charge(8);
    switch (typeof value) {
      case "undefined":
        return null;
      case "string":
        charge(value.length);
        if (!value.isWellFormed()) throw refuse("a string with a lone surrogate");
        return value;
      case "function":
      case "symbol":
        throw refuse(`a ${typeof value}`);
      case "object":
        return value === null ? null : copyObject(value);
      default:
        return value;
    }
  }

  /** @param {any} value */
  function copyObject(value) {
    if (value instanceof ArrayBuffer) value = new Uint8Array(value);
    if (value instanceof Uint8Array) {
      charge(value.length);
      return value;
    }
    if (ancestors.has(value)) throw refuse("a value that contains itself");
    if (ancestors.size >= limits.depth) {
      const limit = `the depth limit is ${limits.depth} (raise it with Limits::value_depth)`;
      throw new CannotCross("too_deep", `the value nests too deeply: ${limit}`);
    }
    ancestors.add(value);
    const plain = copyContents(value);
    ancestors.delete(value);
    return plain;
  }

  /** @param {any} value */
  function copyContents(value) {
    if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
      const items = [];
      for (let i = 0; i < Number(value.length); i++) items[i] = copy(value[i]);
      return items;
    }
    if (typeof value.toJSON === "function") return copy(value.toJSON());
    const plain = Object.create(null);
    for (const [key, item] of entriesOf(value)) {
      if (typeof key !== "string") throw refuse("a Map with a key that is not a string");
      if (item !== undefined) plain[/** @type {string} */ (copy(key))] = copy(item);
    }
    return plain;
  }

  /** @param {object} value @returns {Iterable<[unknown, unknown]>} */
  function entriesOf(value) {
    if (value instanceof Map) return value;
    const prototype = Object.getPrototypeOf(value);
    const literal = prototype === null || prototype === Object.prototype;
    if (literal || (instances && Object.prototype.toString.call(value) === "[object Object]")) {
      return Object.entries(value);
    }
    throw refuse(`an instance of ${value.constructor?.name || "a class"}`);
  }

  return copy(root);
}

module.exports = { CannotCross, toPlain };
