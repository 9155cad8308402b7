// `performance`.
"use strict";

const { elapsed } = require("../node/process");
const { DOMException } = require("./events");

/** @type {{ name: string, entryType: string, startTime: number, duration: number }[]} */
let entries = [];
/** @type {number | undefined} */
let timeOrigin;

/** @param {string} name @param {string} entryType @param {number} startTime @param {number} duration @param {unknown} detail */
function record(name, entryType, startTime, duration, detail = null) {
  const entry = { name: `${name}`, entryType, startTime, duration, detail };
  entries.push(entry);
  return entry;
}

/** @param {string | number} mark */
function timeOf(mark) {
  if (typeof mark === "number") return mark;
  const entry = performance.getEntriesByName(mark, "mark").at(-1);
  if (!entry)
    throw new DOMException(`The "${mark}" performance mark has not been set`, "SyntaxError");
  return entry.startTime;
}

/** @param {string} type */
const clearing = (type) => (/** @type {string} */ name) => {
  entries = entries.filter(
    (entry) => entry.entryType !== type || (name !== undefined && entry.name !== name),
  );
};

const performance = {
  now: elapsed,
  get timeOrigin() {
    return (timeOrigin ??= Date.now() - elapsed());
  },
  /** @param {string} name @param {Options} [options] */
  mark: (name, options) =>
    record(name, "mark", options?.startTime ?? elapsed(), 0, options?.detail),
  /** @param {string} name @param {any} [from] a mark, or options @param {string} [to] */
  measure(name, from, to) {
    const { start, end, detail } =
      typeof from === "object" ? from : { start: from, end: to, detail: null };
    const startTime = timeOf(start ?? 0);
    return record(name, "measure", startTime, timeOf(end ?? elapsed()) - startTime, detail);
  },
  getEntries: () => entries.toSorted((a, b) => a.startTime - b.startTime),
  /** @param {string} type */
  getEntriesByType: (type) => performance.getEntries().filter((entry) => entry.entryType === type),
  /** @param {string} name @param {string} [type] */
  getEntriesByName: (name, type) =>
    performance
      .getEntries()
      .filter((entry) => entry.name === name && (!type || entry.entryType === type)),
  clearMarks: clearing("mark"),
  clearMeasures: clearing("measure"),
};

module.exports = { performance };
