// Builtins that Boa gets wrong. This is the body of a function of `isRunning`.
"use strict";

const { Array, Date, Number, Reflect, RegExp } = globalThis;

// Boa puts a backslash before every slash, even one that has its own or is in a class.
const escapedSource = Object.getOwnPropertyDescriptor(RegExp.prototype, "source").get;
Object.defineProperty(RegExp.prototype, "source", {
  get() {
    const source = escapedSource.call(this);
    if (!source.includes("/")) return source;
    const mend = (/** @type {string} */ token) => (token === "/" ? "\\/" : token);
    return source.replaceAll("\\/", "/").replace(/\\[^]|\[(?:\\[^]|[^\]\\])*\]|\//g, mend);
  },
});

// Boa puts a space after each comma.
Object.defineProperty(Array.prototype, "toLocaleString", {
  value: function toLocaleString(/** @type {unknown[]} */ ...args) {
    return Array.from(this, (item) => item?.toLocaleString(...args)).join(",");
  },
});

// Boa walks from the start of a string to reach the place where a search begins, so each of these
// is quadratic on long text. A slice costs nothing, and starts there.
const LONG = 256;
const { includes, indexOf, replaceAll, split } = String.prototype;
/** @param {unknown} text @param {unknown} search */
const isLongSearch = (text, search) =>
  typeof text === "string" && text.length > LONG && typeof search === "string" && search !== "";
/** @param {string} text @param {string} search @param {number} from */
function find(text, search, from) {
  const found = indexOf.call(text.slice(from), search);
  return found < 0 ? found : found + Math.trunc(from);
}
/** @type {Record<string, (this: any, search: any, other: any) => unknown>} */
const searches = {
  indexOf(search, from) {
    return from > LONG && isLongSearch(this, search)
      ? find(this, search, from)
      : indexOf.call(this, search, from);
  },
  includes(search, from) {
    return from > LONG && isLongSearch(this, search)
      ? find(this, search, from) >= 0
      : includes.call(this, search, from);
  },
  replaceAll(search, replacement) {
    const pattern = isLongSearch(this, search)
      ? new RegExp(search.replace(/[^\w\s]/g, "\\$&"), "g")
      : search;
    return replaceAll.call(this, pattern, replacement);
  },
  split(separator, limit) {
    if (!isLongSearch(this, separator)) return split.call(this, separator, limit);
    const [pieces, most] = [[], limit === undefined ? Infinity : limit >>> 0];
    for (let start = 0, end = 0; end >= 0 && pieces.length < most; start = end + separator.length) {
      end = find(this, separator, start);
      pieces.push(this.slice(start, end < 0 ? undefined : end));
    }
    return pieces;
  },
};
Object.assign(String.prototype, searches);

// To split on a pattern Boa searches afresh from each character, which is quadratic in a piece.
const { exec, [Symbol.split]: splitSlowly } = RegExp.prototype;
Object.assign(RegExp.prototype, {
  /** @this {any} @param {string} text @param {number} [limit] */
  [Symbol.split](text, limit) {
    const isPlain = this.constructor === RegExp && this.exec === exec;
    if (!isPlain || typeof text !== "string" || text.length <= LONG) {
      return splitSlowly.call(this, text, limit);
    }
    const pattern = new RegExp(this, `${this.flags.replace(/[gy]/g, "")}g`);
    const [pieces, most] = [[], limit === undefined ? Infinity : limit >>> 0];
    let start = 0;
    for (const found of text.matchAll(pattern)) {
      if (found.index === text.length || pieces.length >= most) break;
      if (found.index + found[0].length === start) continue;
      pieces.push(text.slice(start, found.index), ...found.slice(1));
      start = found.index + found[0].length;
    }
    pieces.push(text.slice(start));
    return pieces.slice(0, most);
  },
});

// Boa reads only the two forms of date that it writes. These are the others that V8 takes.

const { parse: parseStandard, UTC } = Date;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const ZONES = { est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7 };
const CLOCK =
  /[t\s,]+(\d\d?):(\d\d?)(?::(\d\d?)(\.\d+)?)?\s*([ap]m)?\s*([ecmp][sd]t|z|utc?|gmt)?\s*(?:([+-])(\d\d?):?(\d\d)?\b)?/;

/** The year, month and day in text that holds no time. @param {string} text */
function dayOf(text) {
  const numbers = text.match(/\d+/g) ?? [];
  const words = (text.match(/[a-z]+/g) ?? []).filter(
    (word) => !/^(mon|tue|wed|thu|fri|sat|sun|utc?$|gmt$|z$)/.test(word),
  );
  if (words.length > 1 || numbers.length + words.length < 2 || numbers.length + words.length > 3)
    return [];
  const [first, second, third] = numbers.map(Number);
  const yearFirst = first > 31;
  if (words.length === 0)
    return yearFirst ? [first, second, third ?? 1] : [third ?? 2001, first, second];
  const month = MONTHS.indexOf(words[0].slice(0, 3)) + 1;
  return yearFirst ? [first, month, second ?? 1] : [second ?? 2001, month, first];
}

/** @param {unknown} input */
function parse(input) {
  const standard = parseStandard(`${input}`);
  if (!Number.isNaN(standard)) return standard;
  const text = `${input}`.toLowerCase().replace(/\(.*\)/, "");
  const [
    clock = "",
    hours = 0,
    minutes = 0,
    seconds = 0,
    fraction = 0,
    half,
    zone,
    sign,
    east = 0,
    eastMinutes = 0,
  ] = CLOCK.exec(text) ?? [];
  const [year, month, day] = dayOf(text.replace(clock, " "));
  const inRange =
    month >= 1 && month <= 12 && day >= 1 && day <= 31 && +minutes < 60 && +seconds < 60;
  if (!inRange || +hours > (half ? 12 : 24)) return NaN;
  const hour = half ? (+hours % 12) + (half === "pm" ? 12 : 0) : +hours;
  const offset = (ZONES[zone] ?? 0) * 60 + (sign === "-" ? -1 : 1) * (+east * 60 + +eastMinutes);
  const milliseconds = Number(`${fraction}000`.slice(1, 4));
  return UTC(
    year < 50 ? year + 2000 : year,
    month - 1,
    day,
    hour,
    +minutes - offset,
    +seconds,
    milliseconds,
  );
}

Date.parse = parse;
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (Target, args, NewTarget) =>
    Reflect.construct(
      Target,
      args.length === 1 && typeof args[0] === "string" ? [parse(args[0])] : args,
      NewTarget,
    ),
});

// When a getter replaces itself with its value, Boa's inline cache goes on treating the value as a
// getter. So the property stays an accessor, with that value, until the getter has returned.
const { defineProperty: define, getOwnPropertyDescriptor: describe } = Object;
const resolved = Promise.resolve();
Object.defineProperty = function defineProperty(/** @type {any} */ target, key, wanted) {
  const current = wanted?.value === undefined || !target ? undefined : describe(target, key);
  if (!current?.get || !current.configurable || !isRunning(current.get)) {
    return define(target, key, wanted);
  }
  const data = { writable: false, configurable: true, ...wanted };
  const get = () => data.value;
  const set = data.writable
    ? (/** @type {unknown} */ value) => void (data.value = value)
    : undefined;
  resolved.then(
    () => describe(target, key)?.get === get && Reflect.defineProperty(target, key, data),
  );
  return define(target, key, { get, set, enumerable: wanted.enumerable ?? current.enumerable });
};

// What `a ** b` is rewritten to. `**=` is not, so it can serve for BigInts.
const { pow } = Math;
define(String.prototype, "$power", {
  value: (/** @type {any} */ a, /** @type {any} */ b) =>
    typeof a === "number" && typeof b === "number" ? pow(a, b) : (a **= b),
});
