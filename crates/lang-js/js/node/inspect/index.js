// `util.inspect`: the walk over a value. `shapes` says what each object shows, `layout` where.
"use strict";

const { namespaces } = require("../types");
const { arrange } = require("./layout");
const { primitive, quote } = require("./primitives");
const { constructorOf, shapeOf } = require("./shapes");

const custom = Symbol.for("nodejs.util.inspect.custom");
const DEFAULTS = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};
const COLORS = {
  special: [36, 39],
  number: [33, 39],
  bigint: [33, 39],
  boolean: [33, 39],
  undefined: [90, 39],
  null: [1, 22],
  string: [32, 39],
  symbol: [32, 39],
  date: [35, 39],
  regexp: [31, 39],
  module: [4, 24],
};

/** One call of `inspect`. */
class Inspector {
  /** @type {object[]} The objects that enclose the current one. */
  ancestors = [];
  /** @type {Map<object, number> | undefined} Numbers for objects that contain themselves. */
  circular;
  indentation = 0;
  /** The level of the object that was opened last, which tells how deep its parent's contents go. */
  lastLevel = 0;

  /** @param {Options} options */
  constructor(options) {
    this.options = options;
  }

  /** @param {string} text @param {string} kind */
  style(text, kind) {
    const codes = this.options.colors && COLORS[kind];
    return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
  }

  /** A value inside another. @param {unknown} value @param {number} level */
  nested(value, level, indent = 2) {
    this.indentation += indent;
    const text = this.value(value, level);
    this.indentation -= indent;
    return text;
  }

  /** @param {any} value @param {number} level @returns {string} */
  value(value, level) {
    if (Object(value) !== value) return primitive(this, value);
    const { options } = this;
    const method = options.customInspect && value[custom];
    if (
      typeof method === "function" &&
      method !== inspect &&
      value.constructor?.prototype !== value
    ) {
      const depth = options.depth - level;
      const shown = method.call(
        value,
        depth,
        { ...options, depth, stylize: this.style.bind(this) },
        inspect,
      );
      if (shown !== value) {
        return typeof shown === "string" ? this.indent(shown) : this.value(shown, level);
      }
    }
    if (!this.ancestors.includes(value)) return this.object(value, level);
    this.circular ??= new Map();
    if (!this.circular.has(value)) this.circular.set(value, this.circular.size + 1);
    return this.style(`[Circular *${this.circular.get(value)}]`, "special");
  }

  /** @param {string} text */
  indent(text) {
    return this.indentation === 0
      ? text
      : text.replaceAll("\n", `\n${" ".repeat(this.indentation)}`);
  }

  /** @param {any} value @param {number} level */
  object(value, level) {
    const shape = shapeOf(this, value, constructorOf(value));
    if (typeof shape === "string") return shape;
    if (level > this.options.depth) return this.style(shape.summary, "special");

    this.ancestors.push(value);
    this.lastLevel = level;
    const entries = shape.items ? shape.items(level + 1) : [];
    const items = entries.length;
    for (const key of shape.keys) entries.push(this.property(value, key, level + 1));
    this.ancestors.pop();

    const { sorted } = this.options;
    if (sorted) {
      const start = shape.list ? items : 0;
      entries.push(...entries.splice(start).sort(sorted === true ? undefined : sorted));
    }
    const number = this.circular?.get(value);
    if (number) {
      const mark = this.style(`<ref *${number}>`, "special");
      shape.base = shape.base ? `${mark} ${shape.base}` : mark;
    }
    return arrange(this, entries, shape, level, value);
  }

  /** @param {any} owner @param {PropertyKey} key @param {PropertyDescriptor} found @param {number} level */
  content(owner, key, found, level) {
    if (namespaces.has(owner)) {
      try {
        return this.nested(owner[key], level);
      } catch {
        return this.style("<uninitialized>", "special");
      }
    }
    if (!found.get && !found.set) return this.nested(found.value, level);
    const label = found.get ? (found.set ? "Getter/Setter" : "Getter") : "Setter";
    if (!this.options.getters || !found.get) return this.style(`[${label}]`, "special");
    try {
      const value = found.get.call(owner);
      const shown = this.nested(value, level);
      return typeof value === "object" && value ? `[${label}] ${shown}` : `[${label}: ${shown}]`;
    } catch (error) {
      return `[${label}: <Inspection threw (${error.message})>]`;
    }
  }

  /** @param {any} owner @param {string | symbol} key @param {number} level */
  property(owner, key, level) {
    const found = Object.getOwnPropertyDescriptor(owner, key) ?? {
      value: owner[key],
      enumerable: true,
    };
    let name;
    if (typeof key === "symbol") name = `[${this.style(key.toString(), "symbol")}]`;
    else if (key === "__proto__") name = "['__proto__']";
    else if (!found.enumerable) name = `[${key}]`;
    else name = /^[a-zA-Z_][a-zA-Z_0-9]*$/.test(key) ? key : this.style(quote(key), "string");
    return `${name}: ${this.content(owner, key, found, level)}`;
  }
}

/** @param {unknown} value @param {any} [options] @param {any[]} legacy depth and colours */
function inspect(value, options, ...legacy) {
  const given = typeof options === "object" ? options : { showHidden: Boolean(options) };
  const settings = { ...inspect.defaultOptions, ...given };
  if (legacy[0] !== undefined) settings.depth = legacy[0];
  if (legacy[1] !== undefined) settings.colors = legacy[1];
  settings.depth ??= Infinity;
  settings.maxArrayLength ??= Infinity;
  settings.maxStringLength ??= Infinity;
  return new Inspector(settings).value(value, 0);
}
inspect.custom = custom;
inspect.defaultOptions = DEFAULTS;

module.exports = { Inspector, inspect };
