// Fills the global object.
"use strict";

const { ToolError, help, makeTools } = require("../driver/tools");
const intl = require("../intl/index");
const { structuredClone } = require("../web/clone");
const encoding = require("../web/encoding");
const events = require("../web/events");
const { performance } = require("../web/performance");
const { Buffer } = require("./buffer");
const { unavailable } = require("./errors");
const { queueMicrotask } = require("./loop");
const { process } = require("./process");
const timers = require("./timers");
const { URL, URLSearchParams } = require("./url");

/** @param {object} owner @param {object} values */
function define(owner, values) {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(owner, name, {
      value,
      writable: true,
      enumerable: false,
      configurable: true,
    });
  }
}

/** @param {string} name @param {() => unknown} make */
function defineOnFirstUse(name, make) {
  const set = (/** @type {unknown} */ value) => (define(globalThis, { [name]: value }), value);
  Object.defineProperty(globalThis, name, { get: () => set(make()), set, configurable: true });
}

define(globalThis, {
  ...encoding,
  ...events,
  ...timers.globals,
  Buffer,
  ToolError,
  URL,
  URLSearchParams,
  help,
  performance,
  process,
  queueMicrotask,
  structuredClone,
  console: require("./console"),
  crypto: require("./crypto").webcrypto,
  global: globalThis,
  Intl: intl.Intl,
  fetch: () => Promise.reject(unavailable("fetch")),
});
defineOnFirstUse("tools", () => makeTools());

/** @type {Record<string, (this: any, ...args: any[]) => unknown>} */
const localised = {
  number(locale, options) {
    return intl.formatNumber(this.valueOf(), locale, options);
  },
  all(locale, options) {
    return intl.formatDate(this, locale, options, "all");
  },
  date(locale, options) {
    return intl.formatDate(this, locale, options, "date");
  },
  time(locale, options) {
    return intl.formatDate(this, locale, options, "time");
  },
  compare(other, locale, options) {
    return intl.compare(`${this}`, `${other}`, locale, options);
  },
};
define(Number.prototype, { toLocaleString: localised.number });
define(BigInt.prototype, { toLocaleString: localised.number });
define(Date.prototype, {
  toLocaleString: localised.all,
  toLocaleDateString: localised.date,
  toLocaleTimeString: localised.time,
});
define(String.prototype, { localeCompare: localised.compare });

// Both engines name the time zone in a way of their own.
for (const name of ["toString", "toTimeString"]) {
  const original = Date.prototype[name];
  define(Date.prototype, {
    [name]() {
      return original.call(this).replace(/GMT\+0000.*/, "GMT+0000 (Coordinated Universal Time)");
    },
  });
}

// The engine's own generator was seeded once, before the fork that made this run.
let draws = new Float64Array(0);
let drawn = 0;
define(Math, {
  random() {
    if (drawn === draws.length) {
      draws = new Float64Array(
        native.call("random_fractions", Math.min(drawn * 4 + 16, 4096)).buffer,
      );
      drawn = 0;
    }
    return draws[drawn++];
  },
});

Error.stackTraceLimit = 10;
Object.defineProperty(globalThis, Symbol.toStringTag, { value: "global", configurable: true });
