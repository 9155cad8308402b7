// Node's own modules, by name.
"use strict";

const { atob, btoa } = require("../web/encoding");
const { performance } = require("../web/performance");
const assert = require("./assert");
const { Buffer, MAX_LENGTH } = require("./buffer");
const { coded, unavailable } = require("./errors");
const fs = require("./fs/index");
const path = require("./path");
const readline = require("./readline");
const timers = require("./timers");
const util = require("./util");

/** @type {Map<string, any>} `module` is added by the loader. */
const builtins = new Map(
  Object.entries({
    assert,
    "assert/strict": /** @type {any} */ (assert).strict,
    buffer: { Buffer, atob, btoa, kMaxLength: MAX_LENGTH, constants: { MAX_LENGTH } },
    console: require("./console"),
    crypto: require("./crypto"),
    events: require("./events"),
    fs,
    "fs/promises": fs.promises,
    os: require("./os"),
    path,
    "path/posix": path,
    perf_hooks: { performance },
    process: require("./process").process,
    readline,
    "readline/promises": readline.promises,
    string_decoder: require("./string-decoder"),
    timers: { ...timers.globals, promises: timers.promises },
    "timers/promises": timers.promises,
    url: require("./url"),
    util,
    "util/types": util.types,
  }),
);

const LACKING = new Set(
  `async_hooks child_process cluster constants dgram diagnostics_channel dns dns/promises domain http http2
   https inspector inspector/promises net path/win32 punycode querystring repl stream stream/consumers
   stream/promises stream/web sys tls trace_events tty v8 vm wasi worker_threads zlib node:sea node:sqlite
   node:test node:test/reporters`.split(/\s+/),
);

/** One of Node's modules, or undefined if the specifier does not name one. @param {string} specifier */
function builtin(specifier) {
  const prefixed = specifier.startsWith("node:");
  const name = prefixed ? specifier.slice(5) : specifier;
  if (builtins.has(name)) return builtins.get(name);
  if (LACKING.has(name) || LACKING.has(specifier)) throw unavailable(`The Node module '${name}'`);
  if (prefixed)
    throw coded(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
  return undefined;
}

/** @param {string} specifier */
const isBuiltin = (specifier) => builtins.has(specifier.replace(/^node:/, ""));

module.exports = { builtin, builtins, isBuiltin };
