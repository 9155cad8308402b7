// Where `inspect` breaks lines.
"use strict";

const { stripColors, widthOf } = require("./primitives");

/** @typedef {import("./primitives").Inspector} Inspector */

/**
 * Puts an object's entries on one line, in columns, or each on its own.
 * @param {Inspector} inspector @param {string[]} entries @param {import("./shapes").Shape} shape
 * @param {number} level @param {any} value
 */
function arrange(inspector, entries, shape, level, value) {
  const { compact } = inspector.options;
  const { open, close, base = "" } = shape;
  const head = base ? `${base} ${open}` : open;
  const margin = `\n${" ".repeat(inspector.indentation)}`;
  if (compact === true) {
    if (fits(inspector, entries, 0, base)) return `${head} ${entries.join(", ")} ${close}`;
    return `${head}${head.length === 1 ? " " : `${margin}  `}${entries.join(`,${margin}  `)} ${close}`;
  }
  if (compact >= 1) {
    const rows = shape.list && entries.length > 6 ? columns(inspector, entries, value) : entries;
    const shallow = inspector.lastLevel - level < compact;
    const used = entries.length + inspector.indentation + open.length + base.length + 10;
    if (rows.length === entries.length && shallow && fits(inspector, rows, used, base)) {
      const line = rows.join(", ");
      if (!line.includes("\n")) return `${head} ${line} ${close}`;
    }
    entries = rows;
  }
  return `${head}${margin}  ${entries.join(`,${margin}  `)}${margin}${close}`;
}

/** @param {Inspector} inspector @param {string[]} entries @param {number} used @param {string} base */
function fits({ options }, entries, used, base) {
  let length = used + entries.length;
  for (const entry of entries) length += (options.colors ? stripColors(entry) : entry).length;
  return length <= options.breakLength && !base.includes("\n");
}

/**
 * Sets short items of similar length in a roughly square grid.
 * @param {Inspector} inspector @param {string[]} entries @param {any} value
 */
function columns({ options, indentation }, entries, value) {
  const count = entries.length - (entries.length > options.maxArrayLength ? 1 : 0);
  const widths = entries.slice(0, count).map(widthOf);
  const total = widths.reduce((sum, width) => sum + width + 2, 0);
  const widest = widths.reduce((most, width) => Math.max(most, width), 0);
  const cell = widest + 2;
  if (cell * 3 + indentation >= options.breakLength || (total / cell <= 5 && widest > 6))
    return entries;

  // A character is about 2.5 times as high as it is wide, and uneven items count as narrower.
  const typical = Math.max(cell - 3 - Math.sqrt(cell - total / entries.length), 1);
  const across = Math.min(
    Math.round(Math.sqrt(2.5 * typical * count) / typical),
    Math.floor((options.breakLength - indentation) / cell),
    options.compact * 4,
    15,
  );
  if (across <= 1) return entries;

  const columnWidths = Array(across).fill(0);
  widths.forEach(
    (width, i) => (columnWidths[i % across] = Math.max(columnWidths[i % across], width)),
  );
  const numeric = entries.every(
    (_, i) => typeof value[i] === "number" || typeof value[i] === "bigint",
  );
  const rows = [];
  for (let start = 0; start < count; start += across) {
    const end = Math.min(start + across, count);
    let row = "";
    for (let i = start; i < end; i++) {
      const padding = " ".repeat(columnWidths[i - start] - widths[i]);
      if (numeric) row += padding + entries[i] + (i + 1 < end ? ", " : "");
      else row += entries[i] + (i + 1 < end ? `, ${padding}` : "");
    }
    rows.push(row);
  }
  return [...rows, ...entries.slice(count)];
}

module.exports = { arrange };
