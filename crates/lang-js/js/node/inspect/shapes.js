// What `inspect` shows of each kind of object.
"use strict";

const { isIndex, isIntrinsic, namedKeys, namespaces, ownKeys, tagOf, types } = require("../types");
const { remainingOf } = require("./iterators");
const { more, primitive } = require("./primitives");

/** @typedef {import("./primitives").Inspector} Inspector */
/**
 * @typedef {object} Shape
 * @property {string} open
 * @property {string} close
 * @property {string} summary what stands for it past the depth limit
 * @property {(string | symbol)[]} keys
 * @property {string} [base] what comes before the braces
 * @property {(level: number) => string[]} [items] the entries before its properties
 * @property {boolean} [list] whether the items may be set in columns
 */

/** The name of an object's class, or null if it has no prototype. @param {object} value */
function constructorOf(value) {
  for (let owner = value; owner !== null; owner = Object.getPrototypeOf(owner)) {
    const Kind = Object.getOwnPropertyDescriptor(owner, "constructor")?.value;
    const named =
      typeof Kind === "function" && Kind.name !== "" && Object(Kind.prototype) === Kind.prototype;
    if (named && value instanceof Kind) return `${Kind.name}`;
  }
  const parent = Object.getPrototypeOf(value);
  if (parent === null) return null;
  return `Object <${require("./index").inspect(parent, { depth: -1, customInspect: false })}>`;
}

/** @param {Inspector} inspector @param {any} value @param {string | null} name @returns {Shape | string} */
function shapeOf(inspector, value, name) {
  const { showHidden } = inspector.options;
  let tag = value[Symbol.toStringTag];
  const listed = Object.prototype.propertyIsEnumerable.call(value, Symbol.toStringTag);
  if (typeof tag !== "string" || listed) tag = "";
  /** @param {string} kind */
  const label = (kind, size = "") => {
    const title = name === null ? `[${kind}${size}: null prototype]` : name + size;
    return tag && tag !== (name ?? kind) ? `${title} [${tag}]` : title;
  };
  const isList = Array.isArray(value) || types.isTypedArray(value);
  const keys = (isList || types.isStringObject(value) ? namedKeys : ownKeys)(value, showHidden);
  const summary = name === null ? label(isList ? "Array" : "Object") : `[${label("")}]`;
  /** @param {string} open @param {number} size @param {Shape["items"]} [items] */
  const braced = (open, size, items, close = "}") =>
    size === 0 && keys.length === 0
      ? open + close
      : { open, close, summary, keys, items, list: isList };
  /** @param {string} base @param {string} style */
  const based = (base, style) =>
    keys.length === 0
      ? inspector.style(base, style)
      : { base, open: "{", close: "}", summary, keys };

  if (isList) {
    const open = name === "Array" && !tag ? "[" : `${label(tag || "Array", `(${value.length})`)} [`;
    return braced(open, value.length, (level) => listItems(inspector, value, level), "]");
  }
  if (name === "Object" && !tag) {
    if (tagOf(value) === "Arguments") return braced("[Arguments] {", 0);
    return braced("{", 0);
  }
  if (typeof value === "function") return based(functionBase(value, name, tag), "special");
  if (value instanceof Error) return based(errorBase(inspector, value, name, keys), "");
  if (types.isMap(value) || types.isSet(value)) {
    const open = `${label(types.isMap(value) ? "Map" : "Set", `(${value.size})`)} {`;
    return braced(open, value.size, (level) => collectionItems(inspector, value, level));
  }
  if (types.isDate(value)) {
    const text = Number.isNaN(value.getTime())
      ? "Invalid Date"
      : Date.prototype.toISOString.call(value);
    return based(name === "Date" ? text : `${label("Date")} ${text}`, "date");
  }
  if (types.isRegExp(value)) {
    const text = RegExp.prototype.toString.call(value);
    return based(name === "RegExp" ? text : `${label("RegExp")} ${text}`, "regexp");
  }
  if (types.isBoxedPrimitive(value)) {
    return based(`[${name}: ${primitive(inspector, value.valueOf())}]`, "");
  }
  if (namespaces.has(value)) return braced("[Module: null prototype] {", 1);
  const open = `${label("Object")} {`;
  if (types.isPromise(value))
    return braced(open, 1, (level) => [promiseItem(inspector, value, level)]);
  if (types.isWeakMap(value) || types.isWeakSet(value)) {
    return braced(open, 1, () => [inspector.style("<items unknown>", "special")]);
  }
  if (types.isArrayBuffer(value)) {
    keys.unshift("byteLength");
    return braced(open, 1, () => [bufferItem(inspector, value)]);
  }
  if (types.isDataView(value)) keys.unshift("byteLength", "byteOffset", "buffer");
  const remaining = remainingOf(value);
  if (remaining) {
    const title = remaining.pairs ? tag.replace("Iterator", "Entries") : tag;
    return braced(`[${title}] {`, 1, (level) => collectionItems(inspector, remaining.items, level));
  }
  return braced(open, 0);
}

/** @param {Inspector} inspector @param {any[]} list @param {number} level */
function listItems(inspector, list, level) {
  const items = [];
  /** @type {number[] | undefined} The indices in use, listed at the first hole. */
  let filled;
  let at = 0;
  while (at < list.length && items.length < inspector.options.maxArrayLength) {
    const found = Object.getOwnPropertyDescriptor(list, at);
    if (found) {
      items.push(inspector.content(list, at++, found, level));
      continue;
    }
    filled ??= Object.keys(list).filter(isIndex).map(Number).reverse();
    while (filled.at(-1) < at) filled.pop();
    const holes = (filled.at(-1) ?? list.length) - at;
    items.push(inspector.style(`<${holes} empty item${holes > 1 ? "s" : ""}>`, "undefined"));
    at += holes;
  }
  if (at < list.length) items.push(more(list.length - at, "item"));
  return items;
}

/** @param {Inspector} inspector @param {any} collection a map, a set or an array @param {number} level */
function collectionItems(inspector, collection, level) {
  const items = [];
  const show = (/** @type {unknown} */ item) => inspector.nested(item, level);
  for (const item of collection) {
    if (items.length >= inspector.options.maxArrayLength) {
      items.push(more((collection.size ?? collection.length) - items.length, "item"));
      break;
    }
    items.push(collection instanceof Map ? `${show(item[0])} => ${show(item[1])}` : show(item));
  }
  return items;
}

/** @param {Inspector} inspector @param {Promise<unknown>} promise @param {number} level */
function promiseItem(inspector, promise, level) {
  const [fulfilled, value] = native.promiseState(promise);
  if (fulfilled === undefined) return inspector.style("<pending>", "special");
  const shown = inspector.nested(value, level);
  return fulfilled ? shown : `${inspector.style("<rejected>", "special")} ${shown}`;
}

/** @param {Inspector} inspector @param {ArrayBuffer} buffer */
function bufferItem(inspector, buffer) {
  if (buffer.detached) return "(detached)";
  const shown = new Uint8Array(
    buffer,
    0,
    Math.min(buffer.byteLength, inspector.options.maxArrayLength),
  );
  const hex = native.call("decode", shown, "hex").replace(/..(?!$)/g, "$& ");
  const rest = buffer.byteLength - shown.length;
  return `[Uint8Contents]: <${hex}${rest > 0 ? ` ${more(rest, "byte")}` : ""}>`;
}

/** @param {Function} value @param {string | null} name @param {string} tag */
function functionBase(value, name, tag) {
  const fixedPrototype = Object.getOwnPropertyDescriptor(value, "prototype")?.writable === false;
  if (fixedPrototype && !isIntrinsic(value)) {
    const parent = Object.getPrototypeOf(value)?.name;
    const own = Object.hasOwn(value, "name") && value.name;
    return `[class ${own || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
  }
  const kind = /^(Async)?(Generator)?Function$/.test(tag) ? tag : "Function";
  const base = `[${kind}${value.name ? `: ${String(value.name)}` : " (anonymous)"}]`;
  return name === kind || name === null ? base : `${base} ${name}`;
}

/**
 * An error's stack. It also settles which of `keys` are worth showing.
 * @param {Inspector} inspector @param {any} error @param {string | null} name @param {Shape["keys"]} keys
 */
function errorBase(inspector, error, name, keys) {
  let stack = error.stack ? String(error.stack) : Error.prototype.toString.call(error);
  for (const key of ["name", "message", "stack"]) {
    const repeated =
      keys.includes(key) && typeof error[key] === "string" && stack.includes(error[key]);
    if (repeated && !inspector.options.showHidden) keys.splice(keys.indexOf(key), 1);
  }
  if ("cause" in error && !keys.includes("cause")) keys.push("cause");
  if (Array.isArray(error.errors) && !keys.includes("errors")) keys.push("errors");

  // A subclass that sets no name of its own is still shown by its class.
  const stated = String(error.name ?? "Error");
  if (
    name &&
    stated.endsWith("Error") &&
    stack.startsWith(stated) &&
    /^$|[:\n]/.test(stack.charAt(stated.length))
  ) {
    if (name !== stated) {
      stack = (name.includes(stated) ? name : `${name} [${stated}]`) + stack.slice(stated.length);
    }
  }
  return inspector.indent(stack.includes("\n    at ") ? stack : `[${stack}]`);
}

module.exports = { constructorOf, shapeOf };
