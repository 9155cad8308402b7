// The order of text in a dictionary.
"use strict";

/** @param {Options} options @returns {(a: unknown, b: unknown) => number} */
function comparer({ numeric, sensitivity, caseFirst, ignorePunctuation }) {
  const accents = sensitivity !== "base" && sensitivity !== "case";
  const cases =
    sensitivity !== "base" && sensitivity !== "accent" ? (caseFirst === "upper" ? -1 : 1) : 0;
  return (a, b) =>
    native.call(
      "collate",
      `${a}`,
      `${b}`,
      Boolean(numeric),
      accents,
      cases,
      Boolean(ignorePunctuation),
    );
}

module.exports = { comparer };
