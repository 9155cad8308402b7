// `string_decoder`: text from bytes that arrive in pieces.
"use strict";

const { Buffer, bytesOf, encodingOf } = require("./buffer");

/** How many bytes at the end are the start of a character. @param {Uint8Array} bytes @param {string} encoding */
function unfinishedTail(bytes, encoding) {
  const { length } = bytes;
  if (encoding.startsWith("base64")) return length % 3;
  if (encoding === "utf16le") {
    const odd = length % 2;
    return length - odd >= 2 && (bytes[length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
  }
  if (encoding !== "utf8") return 0;
  for (let count = 1; count <= Math.min(3, length); count++) {
    const byte = bytes[length - count];
    if (byte < 0x80 || byte > 0xf4) break;
    if (byte >= 0xc0) return count < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? count : 0;
  }
  return 0;
}

class StringDecoder {
  #held = new Uint8Array(0);

  /** @param {string} [encoding] */
  constructor(encoding) {
    this.encoding = encodingOf(encoding);
  }

  /** The bytes of whole characters so far. @param {unknown} chunk @param {boolean} last */
  take(chunk, last) {
    let bytes = bytesOf(chunk ?? new Uint8Array(0), "utf8", "buf");
    if (this.#held.length > 0) bytes = Buffer.concat([this.#held, bytes]);
    const whole = bytes.length - (last ? 0 : unfinishedTail(bytes, this.encoding));
    this.#held = new Uint8Array(bytes.subarray(whole));
    return bytes.subarray(0, whole);
  }

  /** @param {unknown} chunk @returns {string} */
  write(chunk) {
    if (typeof chunk === "string") return chunk;
    return native.call("decode", this.take(chunk, false), this.encoding);
  }

  /** @param {unknown} [chunk] @returns {string} */
  end(chunk) {
    return native.call("decode", this.take(chunk, true), this.encoding);
  }
}

module.exports = { StringDecoder };
