// `TextEncoder`, `TextDecoder`, `atob` and `btoa`.
"use strict";

const { coded, invalidType } = require("../node/errors");
const { bytesOf } = require("../node/buffer");
const { StringDecoder } = require("../node/string-decoder");
const { DOMException } = require("./events");

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return bytesOf(`${text}`, "utf8", "input");
  }

  /** @param {string} text @param {Uint8Array} target */
  encodeInto(text, target) {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    target.set(bytes.subarray(0, written));
    return { read: native.call("decode", bytes.subarray(0, written), "utf8").length, written };
  }
}

/** The standard's name for each encoding, Node's, and the other labels. */
const LABELS = [
  ["utf-8", "utf8", "unicode-1-1-utf-8"],
  ["utf-16le", "utf16le", "utf-16", "ucs-2"],
  ["windows-1252", "latin1", "ascii", "us-ascii", "iso-8859-1", "cp1252"],
];
/** Where windows-1252 differs from Latin-1: bytes 0x80 to 0x9f. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

class TextDecoder {
  #pieces;
  #started = false;

  /** @param {Options} [options] */
  constructor(label = "utf-8", options = {}) {
    const names = LABELS.find((labels) => labels.includes(`${label}`.trim().toLowerCase()));
    if (!names)
      throw coded(
        RangeError,
        "ERR_ENCODING_NOT_SUPPORTED",
        `The "${label}" encoding is not supported`,
      );
    this.encoding = names[0];
    this.fatal = Boolean(options.fatal);
    this.ignoreBOM = Boolean(options.ignoreBOM);
    this.#pieces = new StringDecoder(names[1]);
  }

  /** @param {any} [input] @param {Options} [options] @returns {string} */
  decode(input = new Uint8Array(0), options = {}) {
    if (input instanceof ArrayBuffer) input = new Uint8Array(input);
    if (!ArrayBuffer.isView(input))
      throw invalidType("input", "an instance of ArrayBuffer or ArrayBufferView", input);
    const { encoding } = this.#pieces;
    const bytes = this.#pieces.take(input, !options.stream);
    let text = native.call("decode", bytes, encoding);
    if (this.fatal && native.call("compare", bytesOf(text, encoding, "input"), bytes) !== 0) {
      throw coded(
        TypeError,
        "ERR_ENCODING_INVALID_ENCODED_DATA",
        `The encoded data was not valid for encoding ${this.encoding}`,
      );
    }
    if (encoding === "latin1")
      text = text.replace(
        /[\x80-\x9f]/g,
        (/** @type {string} */ c) => WINDOWS_1252[c.charCodeAt(0) - 0x80],
      );
    const marked = !this.#started && !this.ignoreBOM && text[0] === "\ufeff";
    this.#started = Boolean(options.stream) && (this.#started || text !== "");
    return marked ? text.slice(1) : text;
  }
}

/** @param {unknown} data @returns {string} */
function btoa(data) {
  if (/[\u0100-\uffff]/.test(`${data}`))
    throw new DOMException("Invalid character", "InvalidCharacterError");
  return native.call("decode", bytesOf(`${data}`, "latin1", "data"), "base64");
}

/** @param {unknown} data @returns {string} */
function atob(data) {
  let text = `${data}`.replace(/[\t\n\f\r ]/g, "");
  if (text.length % 4 === 0 && text.endsWith("="))
    text = text.slice(0, text.endsWith("==") ? -2 : -1);
  if (/[^A-Za-z0-9+/]/.test(text))
    throw new DOMException("Invalid character", "InvalidCharacterError");
  if (text.length % 4 === 1)
    throw new DOMException(
      "The string to be decoded is not correctly encoded.",
      "InvalidCharacterError",
    );
  return native.call("decode", bytesOf(text, "base64", "data"), "latin1");
}

module.exports = { TextDecoder, TextEncoder, atob, btoa };
