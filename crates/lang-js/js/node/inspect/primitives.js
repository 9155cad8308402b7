// How `inspect` prints what is not an object.
"use strict";

/** @typedef {InstanceType<typeof import("./index").Inspector>} Inspector */

const ESCAPES = { "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\" };
// eslint-disable-next-line no-control-regex -- control characters are what gets escaped
const SPECIAL = /[\x00-\x1f\\\x7f-\x9f\ud800-\udfff]/gu;

/** @param {string} character */
function escape(character) {
  const hex = character.charCodeAt(0).toString(16).toUpperCase();
  return (
    ESCAPES[character] ??
    (hex.length > 2 ? `\\u${hex.toLowerCase()}` : `\\x${hex.padStart(2, "0")}`)
  );
}

/** A string literal, in the first kind of quotes that needs no escapes. @param {string} text */
function quote(text) {
  const body = text.replace(SPECIAL, escape);
  if (!text.includes("'")) return `'${body}'`;
  if (!text.includes('"')) return `"${body}"`;
  if (!text.includes("`") && !text.includes("${")) return `\`${body}\``;
  return `'${body.replaceAll("'", "\\'")}'`;
}

/** @param {number} count @param {string} noun */
const more = (count, noun) => `... ${count} more ${noun}${count > 1 ? "s" : ""}`;

/** @param {number | bigint} value @param {boolean} [separated] */
function number(value, separated) {
  let text = Object.is(value, -0) ? "-0" : `${value}`;
  if (separated && !text.includes("e")) {
    const [whole, fraction] = text.split(".");
    text =
      whole.replace(/\B(?=(\d{3})+$)/g, "_") +
      (fraction ? `.${fraction.replace(/\d{3}\B/g, "$&_")}` : "");
  }
  return typeof value === "bigint" ? `${text}n` : text;
}

/** @param {Inspector} inspector @param {string} text */
function string(inspector, text) {
  const { maxStringLength, breakLength, compact } = inspector.options;
  const tail =
    text.length > maxStringLength ? more(text.length - maxStringLength, "character") : "";
  if (tail) text = text.slice(0, maxStringLength);
  const long =
    compact !== true && text.length > 16 && text.length > breakLength - inspector.indentation - 4;
  if (!long) return inspector.style(quote(text), "string") + tail;
  const lines = text
    .match(/[^\n]*\n|[^\n]+/g)
    .map((line) => inspector.style(quote(line), "string"));
  return lines.join(` +\n${" ".repeat(inspector.indentation + 2)}`) + tail;
}

/** @param {Inspector} inspector @param {any} value */
function primitive(inspector, value) {
  const type = value === null ? "null" : typeof value;
  if (type === "string") return string(inspector, value);
  const numeric = type === "number" || type === "bigint";
  return inspector.style(
    numeric ? number(value, inspector.options.numericSeparator) : String(value),
    type,
  );
}

// eslint-disable-next-line no-control-regex -- a terminal's sequences start with a control character
const TERMINAL_SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07]*\x07/g;
/** @param {string} text */
const stripColors = (text) => (text.includes("\x1b") ? text.replace(TERMINAL_SEQUENCE, "") : text);
/** Columns on a terminal. @param {string} text @returns {number} */
const widthOf = (text) =>
  /[^ -~]/.test(text) ? native.call("width", stripColors(text)) : text.length;

module.exports = { more, number, primitive, quote, stripColors, widthOf };
