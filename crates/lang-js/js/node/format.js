// `util.format`, which is also how `console.log` joins its arguments.
"use strict";

const { inspect } = require("./inspect/index");
const { number } = require("./inspect/primitives");
const { isIntrinsic } = require("./types");

/** Whether an object says for itself how it reads as text. @param {any} value */
function hasOwnText(value) {
  for (let owner = value; owner !== null; owner = Object.getPrototypeOf(owner)) {
    if (!Object.hasOwn(owner, "toString") && !Object.hasOwn(owner, Symbol.toPrimitive)) continue;
    return !(Object.hasOwn(owner, "constructor") && isIntrinsic(owner.constructor));
  }
  return false;
}

/** @param {(value: any) => number} convert @returns {(value: any) => string} */
const numeric = (convert) => (value) =>
  typeof value === "symbol" ? "NaN" : number(typeof value === "bigint" ? value : convert(value));

/** @type {Record<string, (value: any, options?: Options) => string>} */
const CONVERSIONS = {
  s(value, options) {
    if (typeof value === "number" || typeof value === "bigint") return number(value);
    if (typeof value !== "object" || value === null || hasOwnText(value)) return String(value);
    return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
  },
  d: numeric(Number),
  i: numeric(Number.parseInt),
  f: (value) => (typeof value === "symbol" ? "NaN" : number(Number.parseFloat(value))),
  j(value) {
    try {
      return `${JSON.stringify(value)}`;
    } catch (error) {
      if (/circular|cyclic/i.test(error.message)) return "[Circular]";
      throw error;
    }
  },
  o: (value, options) => inspect(value, { ...options, showHidden: true, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => "",
};

/** @param {Options | undefined} options @param {unknown[]} args */
function formatList(options, args) {
  let text = "";
  let next = 0;
  if (typeof args[0] === "string") {
    text = args[0];
    next = 1;
    if (args.length > 1 && text.includes("%")) {
      text = text.replace(/%[sdifjoOc%]/g, (found) => {
        if (found === "%%") return "%";
        return next < args.length ? CONVERSIONS[found[1]](args[next++], options) : found;
      });
    }
  }
  for (; next < args.length; next++) {
    const value = args[next];
    if (next > 0) text += " ";
    if (typeof value === "string") text += value;
    else text += typeof value === "number" && !options ? number(value) : inspect(value, options);
  }
  return text;
}

module.exports = { formatList };
