// The methods of `Buffer` that read and write numbers.
"use strict";

const { coded, expectInteger, outOfRange } = require("./errors");

/** @type {Record<string, (this: Uint8Array, ...args: any[]) => unknown>} */
const methods = {};

/** @param {Uint8Array} bytes @param {number} offset @param {number} size */
function viewAt(bytes, offset, size) {
  if (size > bytes.length) {
    throw coded(
      RangeError,
      "ERR_BUFFER_OUT_OF_BOUNDS",
      "Attempt to access memory outside buffer bounds",
    );
  }
  expectInteger(offset, "offset", 0, bytes.length - size);
  return new DataView(bytes.buffer, bytes.byteOffset + offset, size);
}

/** @param {number | bigint} value @param {number} size @param {boolean} signed */
function expectFits(value, size, signed) {
  const span = 1n << BigInt(size * 8);
  const [min, max] = signed ? [-span / 2n, span / 2n - 1n] : [0n, span - 1n];
  if (value < min || value > max) throw outOfRange("value", `>= ${min} and <= ${max}`, value);
}

/** @param {string} name @param {(typeof methods)[string]} read @param {(typeof methods)[string]} write */
function define(name, read, write) {
  for (const spelling of [name, name.replace("UInt", "Uint")]) {
    methods[`read${spelling}`] = read;
    methods[`write${spelling}`] = write;
  }
}

const INTEGERS = ["Int8", "UInt8", "Int16", "UInt16", "Int32", "UInt32", "BigInt64", "BigUInt64"];
const TYPES = [
  ...INTEGERS.map((name) => [name, name.replace("UInt", "Uint")]),
  ["Float", "Float32"],
  ["Double", "Float64"],
];

for (const order of ["LE", "BE"]) {
  const little = order === "LE";
  for (const [name, type] of TYPES) {
    const size = Number(/\d+/.exec(type)[0]) / 8;
    const [get, set] = [`get${type}`, `set${type}`];
    define(
      size === 1 ? name : name + order,
      function (offset = 0) {
        return viewAt(this, offset, size)[get](0, little);
      },
      function (value, offset = 0) {
        if (name.includes("Int")) expectFits(value, size, !name.includes("UInt"));
        viewAt(this, offset, size)[set](0, value, little);
        return offset + size;
      },
    );
  }
  for (const signed of [true, false]) {
    define(
      `${signed ? "Int" : "UInt"}${order}`,
      function (offset, size) {
        expectInteger(size, "byteLength", 1, 6);
        const view = viewAt(this, offset, size);
        let value = 0;
        for (let i = 0; i < size; i++)
          value = value * 256 + view.getUint8(little ? size - 1 - i : i);
        return signed && value >= 256 ** size / 2 ? value - 256 ** size : value;
      },
      function (value, offset, size) {
        expectInteger(size, "byteLength", 1, 6);
        expectFits(value, size, signed);
        const view = viewAt(this, offset, size);
        for (let i = 0; i < size; i++)
          view.setUint8(little ? i : size - 1 - i, Math.floor(value / 256 ** i));
        return offset + size;
      },
    );
  }
}

for (const size of [2, 4, 8]) {
  methods[`swap${size * 8}`] = function () {
    if (this.length % size !== 0) {
      throw coded(
        RangeError,
        "ERR_INVALID_BUFFER_SIZE",
        `Buffer size must be a multiple of ${size * 8}-bits`,
      );
    }
    for (let at = 0; at < this.length; at += size) this.subarray(at, at + size).reverse();
    return this;
  };
}

module.exports = methods;
