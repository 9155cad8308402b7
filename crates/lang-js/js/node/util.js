// `util`.
"use strict";

const { TextDecoder, TextEncoder } = require("../web/encoding");
const { isDeepEqual } = require("./equality");
const { coded, expectType, invalidValue } = require("./errors");
const { formatList } = require("./format");
const { inspect } = require("./inspect/index");
const { stripColors } = require("./inspect/primitives");
const { nextTick } = require("./loop");
const { parseArgs } = require("./parse-args");
const { process } = require("./process");
const { types } = require("./types");

/** @param {Callback} original */
function promisify(original) {
  expectType(original, "function", "original");
  /** @this {unknown} @param {unknown[]} args */
  function promised(...args) {
    return new Promise((resolve, reject) => {
      /** @type {Callback} */
      const callback = (error, value) => (error ? reject(error) : resolve(value));
      original.call(this, ...args, callback);
    });
  }
  return (
    original[promisify.custom] ?? Object.defineProperty(promised, "name", { value: original.name })
  );
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

/** @param {Callback} original */
function callbackify(original) {
  expectType(original, "function", "original");
  return /** @this {unknown} @param {any[]} args */ function (...args) {
    const callback = args.pop();
    expectType(callback, "function", "last argument");
    const falsy = () =>
      coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value");
    original.apply(this, args).then(
      (/** @type {unknown} */ value) => nextTick(callback, null, value),
      (/** @type {unknown} */ error) => nextTick(callback, error || falsy()),
    );
  };
}

/** @param {Callback} original @param {string} message */
function deprecate(original, message) {
  let warned = false;
  return /** @this {unknown} @param {unknown[]} args */ function (...args) {
    if (!warned) process.emitWarning(message, "DeprecationWarning");
    warned = true;
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  };
}

/** @type {Map<string, number[]>} The codes that start and end each style. */
const STYLES = new Map(
  Object.entries({
    reset: [0, 0],
    bold: [1, 22],
    dim: [2, 22],
    italic: [3, 23],
    underline: [4, 24],
    inverse: [7, 27],
    hidden: [8, 28],
    strikethrough: [9, 29],
    gray: [90, 39],
    grey: [90, 39],
  }),
);
"black red green yellow blue magenta cyan white".split(" ").forEach((name, i) => {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  STYLES.set(name, [30 + i, 39]).set(`${name}Bright`, [90 + i, 39]);
  STYLES.set(background, [40 + i, 49]).set(`${background}Bright`, [100 + i, 49]);
});

/** Styles only on request, since a guest has no terminal. @param {string | string[]} format @param {string} text @param {Options} [options] */
function styleText(format, text, options) {
  const styled = [format].flat().reduceRight((inner, name) => {
    if (!STYLES.has(name)) throw invalidValue("format", name);
    return `\x1b[${STYLES.get(name)[0]}m${inner}\x1b[${STYLES.get(name)[1]}m`;
  }, text);
  return options?.validateStream === false ? styled : text;
}

module.exports = {
  TextDecoder,
  TextEncoder,
  callbackify,
  deprecate,
  inspect,
  parseArgs,
  promisify,
  styleText,
  types,
  isArray: Array.isArray,
  stripVTControlCharacters: stripColors,
  /** @param {unknown[]} args */
  format: (...args) => formatList(undefined, args),
  /** @param {Options} options @param {unknown[]} args */
  formatWithOptions: (options, ...args) => formatList(options, args),
  /** @param {unknown} a @param {unknown} b */
  isDeepStrictEqual: (a, b) => isDeepEqual(a, b, true),
  /** @param {unknown} text */
  toUSVString: (text) => `${text}`.toWellFormed(),
  /** @param {Function} child @param {Function} parent */
  inherits(child, parent) {
    Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
    Object.setPrototypeOf(child.prototype, parent.prototype);
  },
  /** @param {string} section */
  debuglog(section) {
    const enabled = `${process.env.NODE_DEBUG}`
      .toUpperCase()
      .split(",")
      .includes(section.toUpperCase());
    const log = (/** @type {unknown[]} */ ...args) =>
      void (
        enabled &&
        process.stderr.write(
          `${section.toUpperCase()} ${process.pid}: ${formatList(undefined, args)}\n`,
        )
      );
    return Object.assign(log, { enabled });
  },
};
