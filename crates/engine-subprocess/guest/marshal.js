// Values in the subset of CPython's `marshal` format that the host reads and writes.
"use strict";

const { Buffer } = require("node:buffer");
const { Array, BigInt, Math, Number, Object, String, Uint8Array } = globalThis;

const DIGIT_BITS = 15;

/** A message: its length, and then `root`, which is plain data. @param {unknown} root */
function encode(root) {
  let out = Buffer.allocUnsafe(256);
  let end = 4;

  /** Makes room, and returns where it starts. @param {number} count */
  function claim(count) {
    if (end + count > out.length) out = Buffer.concat([out], 2 * (end + count));
    return (end += count) - count;
  }

  /** @param {string} tag @param {number} [number] */
  function head(tag, number) {
    const at = claim(number === undefined ? 1 : 5);
    out[at] = tag.charCodeAt(0);
    if (number !== undefined) out.writeInt32LE(number, at + 1);
  }

  /** @param {bigint} value */
  function long(value) {
    const bits = (value < 0n ? -value : value).toString(2);
    const count = Math.ceil(bits.length / DIGIT_BITS);
    head("l", value < 0n ? -count : count);
    for (let stop = bits.length; stop > 0; stop -= DIGIT_BITS) {
      const at = claim(2);
      out.writeUInt16LE(Number.parseInt(bits.slice(Math.max(stop - DIGIT_BITS, 0), stop), 2), at);
    }
  }

  /** @param {any} value */
  function put(value) {
    if (value === null || value === undefined) head("N");
    else if (typeof value === "boolean") head(value ? "T" : "F");
    else if (typeof value === "bigint") long(value);
    else if (typeof value === "number") {
      if (Object.is(value | 0, value)) return head("i", value);
      if (Number.isSafeInteger(value) && value !== 0) return long(BigInt(value));
      head("g");
      const at = claim(8);
      out.writeDoubleLE(value, at);
    } else if (typeof value === "string") {
      const length = Buffer.byteLength(value);
      head("u", length);
      const at = claim(length);
      out.write(value, at);
    } else if (value instanceof Uint8Array) {
      head("s", value.length);
      const at = claim(value.length);
      out.set(value, at);
    } else if (Array.isArray(value)) {
      head("[", value.length);
      for (let i = 0; i < value.length; i++) put(value[i]);
    } else {
      head("{");
      for (const key of Object.keys(value)) [key, value[key]].forEach(put);
      head("0");
    }
  }

  put(root);
  out.writeUInt32LE(end - 4);
  return out.subarray(0, end);
}

/** @param {any} bytes a Buffer that holds one value */
function decode(bytes) {
  let at = 0;
  const skip = (/** @type {number} */ count) => (at += count) - count;
  const int = () => bytes.readInt32LE(skip(4));

  function long() {
    const count = int();
    let bits = "";
    for (let i = Math.abs(count); i > 0; i--) {
      bits = bytes.readUInt16LE(skip(2)).toString(2).padStart(DIGIT_BITS, "0") + bits;
    }
    const value = BigInt(`0b0${bits}`) * BigInt(Math.sign(count));
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  function map() {
    const entries = [];
    while (String.fromCharCode(bytes[at]) !== "0") entries.push([take(), take()]);
    at++;
    return Object.fromEntries(entries);
  }

  /** @returns {any} */
  function take() {
    const tag = String.fromCharCode(bytes[at++]);
    if (tag === "u") return bytes.toString("utf8", skip(int()), at);
    if (tag === "s") return new Uint8Array(bytes.subarray(skip(int()), at));
    if (tag === "i") return int();
    if (tag === "g") return bytes.readDoubleLE(skip(8));
    if (tag === "l") return long();
    if (tag === "[") return Array.from({ length: int() }, take);
    if (tag === "{") return map();
    return tag === "N" ? null : tag === "T";
  }

  return take();
}

module.exports = { decode, encode };
