// `console`.
"use strict";

const { formatList } = require("./format");
const { inspect } = require("./inspect/index");
const { widthOf } = require("./inspect/primitives");
const { process } = require("./process");
const { now } = require("./timer-queue");

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(3)}s`;
  return `${Math.floor(ms / 60000)}:${((ms % 60000) / 1000).toFixed(3).padStart(6, "0")} (m:ss.mmm)`;
}

/** @param {any} value */
function cell(value) {
  const wide =
    typeof value === "object" &&
    value !== null &&
    !Array.isArray(value) &&
    Object.keys(value).length > 2;
  return inspect(value, { depth: wide ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

/** A table's columns, each with its heading first. @param {any} data @param {string[]} [properties] */
function columnsOf(data, properties) {
  if (data instanceof Map || data instanceof Set) {
    const values = [...data.values()].map(cell);
    const keys = data instanceof Map ? [["Key", ...[...data.keys()].map(cell)]] : [];
    return [["(iteration index)", ...values.map((_, i) => `${i}`)], ...keys, ["Values", ...values]];
  }
  const index = Object.keys(data);
  /** @type {Record<string, string[]>} */
  const named = Object.create(null);
  const values = [];
  index.forEach((key, row) => {
    const item = data[key];
    const isRecord = Object(item) === item;
    if (!isRecord && !properties) return void (values[row] = cell(item));
    for (const name of properties ?? Object.keys(item)) {
      (named[name] ??= [])[row] = isRecord && Object.hasOwn(item, name) ? cell(item[name]) : "";
    }
  });
  const columns = Object.entries(named).map(([name, cells]) => [name, ...cells]);
  return [["(index)", ...index], ...columns, ...(values.length > 0 ? [["Values", ...values]] : [])];
}

/** @param {(string | undefined)[][]} columns */
function drawTable(columns) {
  const widths = columns.map((cells) =>
    cells.reduce((most, text) => Math.max(most, widthOf(text ?? "")), 0),
  );
  const rule = (/** @type {string} */ [left, middle, right]) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const pad = (text = "", width = 0) => text + " ".repeat(width - widthOf(text));
  const [heading, ...rows] = columns[0].map(
    (_, row) => `│ ${columns.map((cells, i) => pad(cells[row], widths[i])).join(" │ ")} │`,
  );
  return [rule("┌┬┐"), heading, rule("├┼┤"), ...rows, rule("└┴┘")].join("\n");
}

/** @param {any} stdout or both streams by name @param {any} [stderr] */
function Console(stdout, stderr) {
  if (stdout.stdout) ({ stdout, stderr } = stdout);
  stderr ??= stdout;
  let margin = "";
  const [counts, clocks] = [new Map(), new Map()];

  /** @param {any} stream @param {unknown[]} args */
  function print(stream, args) {
    const text = formatList(undefined, args);
    stream.write(`${margin ? margin + text.replaceAll("\n", `\n${margin}`) : text}\n`);
  }

  /** @param {string} method @param {string} label @param {unknown[]} rest */
  function printClock(method, label, rest) {
    if (!clocks.has(label))
      return process.emitWarning(`No such label '${label}' for console.${method}()`);
    self.log("%s: %s", label, duration(now() - clocks.get(label)), ...rest);
  }

  /** @type {Record<string, Callback>} */
  const self = {
    log: (...args) => print(stdout, args),
    info: (...args) => print(stdout, args),
    debug: (...args) => print(stdout, args),
    dirxml: (...args) => print(stdout, args),
    warn: (...args) => print(stderr, args),
    error: (...args) => print(stderr, args),
    dir: (value, options) => print(stdout, [inspect(value, { customInspect: false, ...options })]),
    trace: (...args) =>
      self.error(Object.assign(new Error(formatList(undefined, args)), { name: "Trace" }).stack),
    assert(holds, ...args) {
      if (!holds)
        self.warn(`Assertion failed${args.length > 0 ? `: ${args[0]}` : ""}`, ...args.slice(1));
    },
    table: (data, properties) =>
      self.log(
        typeof data === "object" && data !== null ? drawTable(columnsOf(data, properties)) : data,
      ),
    group(...args) {
      if (args.length > 0) self.log(...args);
      margin += "  ";
    },
    groupCollapsed: (...args) => self.group(...args),
    groupEnd: () => void (margin = margin.slice(2)),
    count(label = "default") {
      counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
      self.log(`${label}: ${counts.get(`${label}`)}`);
    },
    countReset: (label = "default") => void counts.delete(`${label}`),
    time: (label = "default") => void (clocks.has(`${label}`) || clocks.set(`${label}`, now())),
    timeLog: (label = "default", ...rest) => printClock("timeLog", `${label}`, rest),
    timeEnd(label = "default") {
      printClock("timeEnd", `${label}`, []);
      clocks.delete(`${label}`);
    },
    // Node clears only a terminal, and a guest never has one.
    clear() {},
  };
  return self;
}

module.exports = Object.assign(Console(process.stdout, process.stderr), { Console });
