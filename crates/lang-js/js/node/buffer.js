// `Buffer`.
"use strict";

const { coded, expectType, invalidType, outOfRange } = require("./errors");
const numbers = require("./buffer-numbers");

const MAX_LENGTH = 2 ** 32;
const ENCODINGS = new Map(
  [
    ["utf8", "utf-8"],
    ["utf16le", "utf-16le", "ucs2", "ucs-2"],
    ["latin1", "binary"],
    ["ascii"],
    ["base64"],
    ["base64url"],
    ["hex"],
  ].flatMap((names) => names.map((name) => [name, names[0]])),
);

/** The usual name of an encoding. @param {unknown} name @returns {string} */
function encodingOf(name) {
  if (!name || name === "utf8") return "utf8";
  const encoding = ENCODINGS.get(`${name}`.toLowerCase());
  if (!encoding) throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
  return encoding;
}

/** What the host can write: bytes, or text to store as UTF-8. @type {(value: any, encoding: any, name: string) => any} */
function dataOf(value, encoding, name) {
  return typeof value === "string" && encodingOf(encoding) === "utf8"
    ? value
    : bytesOf(value, encoding, name);
}

/** The bytes of text or of a view. @type {(value: any, encoding: any, name: string) => Uint8Array} */
function bytesOf(value, encoding, name) {
  if (typeof value === "string") return native.call("encode", value, encodingOf(encoding));
  if (value instanceof Uint8Array) return value;
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  throw invalidType(
    name,
    "of type string or an instance of Buffer, TypedArray, or DataView",
    value,
  );
}

/** @param {Uint8Array} bytes @param {number} [start] @param {number} [end] */
const part = (bytes, start, end) => Uint8Array.prototype.subarray.call(bytes, start, end);

/** @param {Uint8Array} a @param {Uint8Array} b @returns {number} */
function compare(a, b) {
  for (const [name, value] of Object.entries({ buf1: a, buf2: b })) {
    if (!(value instanceof Uint8Array))
      throw invalidType(name, "an instance of Buffer or Uint8Array", value);
  }
  return native.call("compare", a, b);
}

/** @param {Uint8Array} bytes @param {any} value @param {any} from @param {any} encoding @param {1 | -1} way */
function search(bytes, value, from, encoding, way) {
  if (typeof from === "string") [from, encoding] = [undefined, from];
  const needle = typeof value === "number" ? [value & 255] : bytesOf(value, encoding, "value");
  const find = Uint8Array.prototype[way > 0 ? "indexOf" : "lastIndexOf"];
  let at = Math.trunc(from ?? (way > 0 ? 0 : bytes.length));
  if (at < 0) at = Math.max(at + bytes.length, way > 0 ? 0 : -1);
  if (needle.length === 0) return Math.min(Math.max(at, 0), bytes.length);
  while (at >= 0 && (at = find.call(bytes, needle[0], at)) >= 0) {
    let matched = 1;
    while (matched < needle.length && bytes[at + matched] === needle[matched]) matched++;
    if (matched === needle.length) return at;
    at += way;
  }
  return -1;
}

class Bytes extends Uint8Array {
  /** @param {string} [encoding] */
  toString(encoding, start = 0, end = this.length) {
    return native.call(
      "decode",
      part(this, Math.max(start, 0), Math.max(end, 0)),
      encodingOf(encoding),
    );
  }

  toLocaleString() {
    return this.toString();
  }

  toJSON() {
    return { type: "Buffer", data: [...this] };
  }

  /** @param {number} [start] @param {number} [end] */
  slice(start, end) {
    return this.subarray(start, end);
  }

  /** @param {Uint8Array} other */
  equals(other) {
    return compare(this, other) === 0;
  }

  /** @param {Uint8Array} other @param {number[]} range of the other, then of this */
  compare(other, ...range) {
    return compare(part(this, range[2], range[3]), part(other, range[0], range[1]));
  }

  /** @param {Uint8Array} target */
  copy(target, at = 0, start = 0, end = this.length) {
    const bytes = part(this, start, Math.min(end, start + Math.max(target.length - at, 0)));
    if (bytes.length > 0) target.set(bytes, at);
    return bytes.length;
  }

  /** @param {string} text @param {any[]} rest an offset, a length and an encoding, each optional */
  write(text, ...rest) {
    expectType(text, "string", "string");
    const encoding = encodingOf(typeof rest.at(-1) === "string" ? rest.pop() : undefined);
    const [offset = 0, most = Infinity] = rest;
    if (offset < 0 || offset > this.length)
      throw outOfRange("offset", `>= 0 && <= ${this.length}`, offset);
    const bytes = bytesOf(text, encoding, "string");
    let count = Math.min(bytes.length, most, this.length - offset);
    if (encoding === "utf8") while ((bytes[count] & 0xc0) === 0x80) count--;
    if (encoding === "utf16le") count -= count % 2;
    this.set(part(bytes, 0, count), offset);
    return count;
  }

  /** @param {any} value @param {any[]} rest a start, an end and an encoding, each optional */
  fill(value, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const [start = 0, end = this.length] = rest;
    if (typeof value !== "string" && !ArrayBuffer.isView(value))
      return super.fill(value, start, end);
    const pattern = bytesOf(value, encoding, "value");
    if (pattern.length <= 1) return super.fill(pattern[0] ?? 0, start, end);
    const target = part(this, start, end);
    target.set(part(pattern, 0, target.length));
    for (let done = pattern.length; done < target.length; done *= 2)
      target.copyWithin(done, 0, done);
    return this;
  }

  /** @param {any} value @param {any} [from] @param {string} [encoding] */
  indexOf(value, from, encoding) {
    return search(this, value, from, encoding, 1);
  }

  /** @param {any} value @param {any} [from] @param {string} [encoding] */
  lastIndexOf(value, from, encoding) {
    return search(this, value, from, encoding, -1);
  }

  /** @param {any} value @param {any} [from] @param {string} [encoding] */
  includes(value, from, encoding) {
    return search(this, value, from, encoding, 1) >= 0;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const more = this.length - 50;
    const shown = this.toString("hex", 0, 50).replace(/..(?!$)/g, "$& ");
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? "s" : ""}` : ""}>`;
  }
}

/** The same bytes as a `Buffer`. @param {Uint8Array} bytes */
const wrap = (bytes) =>
  new Bytes(/** @type {ArrayBuffer} */ (bytes.buffer), bytes.byteOffset, bytes.length);

/** @type {any} */
const Buffer = function Buffer(/** @type {any} */ value, /** @type {any[]} */ ...rest) {
  return typeof value === "number" ? statics.alloc(value) : statics.from(value, ...rest);
};
Buffer.prototype = Object.assign(Bytes.prototype, numbers);
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Bytes.prototype, "constructor", { value: Buffer });
Object.defineProperty(Buffer, Symbol.species, { value: Bytes });

/** @type {Record<string, Callback>} */
const statics = {
  from(value, encodingOrOffset, length) {
    if (typeof value === "string") {
      return wrap(
        bytesOf(value, typeof encodingOrOffset === "string" && encodingOrOffset, "value"),
      );
    }
    if (typeof value === "object" && value !== null) {
      if (value instanceof ArrayBuffer) return new Bytes(value, encodingOrOffset, length);
      if (value instanceof String) return Buffer.from(`${value}`, encodingOrOffset);
      if (value.length !== undefined) return new Bytes(value);
      if (value.type === "Buffer" && Array.isArray(value.data)) return new Bytes(value.data);
    }
    const expected =
      "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";
    throw invalidType("first argument", expected, value);
  },
  of: (...items) => new Bytes(items),
  alloc(size, fill, encoding) {
    expectType(size, "number", "size");
    if (!(size >= 0 && size <= MAX_LENGTH))
      throw outOfRange("size", `>= 0 && <= ${MAX_LENGTH}`, size);
    const bytes = new Bytes(size);
    return fill ? bytes.fill(fill, encoding ?? "utf8") : bytes;
  },
  allocUnsafe: (size) => Buffer.alloc(size),
  allocUnsafeSlow: (size) => Buffer.alloc(size),
  concat(list, length) {
    if (!Array.isArray(list)) throw invalidType("list", "an instance of Array", list);
    const stray = list.findIndex((item) => !(item instanceof Uint8Array));
    if (stray >= 0)
      throw invalidType(`list[${stray}]`, "an instance of Buffer or Uint8Array", list[stray]);
    const joined = new Bytes(length ?? list.reduce((sum, item) => sum + item.length, 0));
    list.reduce((at, item) => at + Bytes.prototype.copy.call(item, joined, at), 0);
    return joined;
  },
  byteLength: (value, encoding) =>
    (value instanceof ArrayBuffer ? value : bytesOf(value, encoding, "string")).byteLength,
  compare,
  isBuffer: (value) => value instanceof Bytes,
  isEncoding: (name) => typeof name === "string" && ENCODINGS.has(name.toLowerCase()),
};
for (const [name, value] of Object.entries(statics)) {
  Object.defineProperty(Buffer, name, {
    value,
    writable: true,
    enumerable: true,
    configurable: true,
  });
}

module.exports = { Buffer, MAX_LENGTH, bytesOf, dataOf, encodingOf, wrap };
