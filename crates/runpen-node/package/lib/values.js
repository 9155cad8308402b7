// Values as the tagged JSON that the native module reads and writes.
"use strict";

const { types } = require("node:util");

const TAGS = ["$bytes", "$float", "$int", "$map"];
/** The most that the native module's parser takes. */
const MAX_DEPTH = 200;

/** What cannot cross. The path to it is added on the way out, so that success pays nothing. */
class Unconvertible extends Error {
  path = "";
}

/**
 * @param {unknown} value
 * @param {string} name what the value is to the caller, for an error
 * @returns {string}
 */
function encode(value, name) {
  try {
    return write(value, []);
  } catch (error) {
    if (!(error instanceof Unconvertible)) throw error;
    const path = error.path.length > 120 ? `${error.path.slice(0, 120)}...` : error.path;
    throw new TypeError(`${name}${path} cannot cross to a guest: ${error.message}`);
  }
}

/**
 * @param {unknown} value
 * @param {object[]} parents
 * @returns {string}
 */
function write(value, parents) {
  switch (typeof value) {
    case "undefined":
      return "null";
    case "boolean":
      return String(value);
    case "number":
      return writeNumber(value);
    case "bigint":
      // Hexadecimal, since decimal takes quadratic time.
      return `{"$int":"${value < 0 ? "-" : ""}0x${(value < 0 ? -value : value).toString(16)}"}`;
    case "string":
      if (!value.isWellFormed()) throw new Unconvertible("it holds a lone surrogate");
      return JSON.stringify(value);
    case "object": {
      if (value === null) return "null";
      if (parents.includes(value)) throw new Unconvertible("it contains itself");
      if (parents.length > MAX_DEPTH) throw new Unconvertible(`it is over ${MAX_DEPTH} deep`);
      parents.push(value);
      const json = writeObject(value, parents);
      parents.pop();
      return json;
    }
    default:
      throw new Unconvertible(`it is a ${typeof value}`);
  }
}

/** @param {number} number */
function writeNumber(number) {
  if (Number.isNaN(number)) return '{"$float":"nan"}';
  if (!Number.isFinite(number)) return `{"$float":"${number < 0 ? "-" : ""}inf"}`;
  if (Object.is(number, -0)) return "-0.0";
  // With an exponent it is read as the float that it is, and not as an integer near it.
  return Number.isSafeInteger(number) ? String(number) : number.toExponential();
}

/**
 * @param {object} object
 * @param {object[]} parents
 * @returns {string}
 */
function writeObject(object, parents) {
  if (Array.isArray(object)) return writeList(object, parents);
  if (types.isUint8Array(object)) {
    const bytes = Buffer.from(object.buffer, object.byteOffset, object.byteLength);
    return `{"$bytes":"${bytes.toString("base64")}"}`;
  }
  if ("toJSON" in object && typeof object.toJSON === "function") {
    return write(object.toJSON(), parents);
  }
  const kind = Object.prototype.toString.call(object).slice("[object ".length, -1);
  if (kind === "Object") return writeMap(Object.entries(object), parents);
  if (types.isMap(object)) return writeMap([...object], parents);
  if (types.isSet(object) || types.isTypedArray(object)) return writeList([...object], parents);
  if (types.isAnyArrayBuffer(object)) return writeObject(new Uint8Array(object), parents);
  throw new Unconvertible(`it is an instance of ${kind}`);
}

/**
 * @param {unknown[]} items
 * @param {object[]} parents
 */
function writeList(items, parents) {
  return `[${Array.from(items, (item, index) => writePart(item, index, parents)).join(",")}]`;
}

/**
 * @param {[unknown, unknown][]} entries
 * @param {object[]} parents
 */
function writeMap(entries, parents) {
  const kept = entries.filter(([, item]) => item !== undefined);
  const written = kept.map(([key, item]) => {
    if (typeof key !== "string") throw new Unconvertible("it has a key that is not a string");
    return `${write(key, parents)}:${writePart(item, key, parents)}`;
  });
  const json = `{${written.join(",")}}`;
  return kept.length === 1 && TAGS.includes(String(kept[0][0])) ? `{"$map":${json}}` : json;
}

/**
 * @param {unknown} item
 * @param {string | number} key
 * @param {object[]} parents
 */
function writePart(item, key, parents) {
  try {
    return write(item, parents);
  } catch (error) {
    if (error instanceof Unconvertible) {
      error.path = (typeof key === "number" ? `[${key}]` : `.${key}`) + error.path;
    }
    throw error;
  }
}

/**
 * Replaces the tags in parsed JSON, in place.
 *
 * @param {any} json
 * @returns {any}
 */
function untag(json) {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) {
    for (let index = 0; index < json.length; index++) json[index] = untag(json[index]);
    return json;
  }
  const keys = Object.keys(json);
  switch (keys.length === 1 && keys[0]) {
    case "$bytes":
      // A copy, since a small Buffer is a view of a pool that holds other data.
      return new Uint8Array(Buffer.from(json.$bytes, "base64"));
    case "$float":
      return Number(json.$float.replace("inf", "Infinity"));
    case "$int":
      return json.$int.startsWith("-") ? -BigInt(json.$int.slice(1)) : BigInt(json.$int);
    case "$map":
      return untagEntries(json.$map, Object.keys(json.$map));
    default:
      return untagEntries(json, keys);
  }
}

/**
 * Each key is the object's own, so a guest's `__proto__` sets no prototype.
 *
 * @param {Record<string, unknown>} map
 * @param {string[]} keys
 */
function untagEntries(map, keys) {
  for (const key of keys) map[key] = untag(map[key]);
  return map;
}

module.exports = { encode, untag };
