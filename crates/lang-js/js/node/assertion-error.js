// `AssertionError`, and the message that it writes when it is given none.
"use strict";

const { inspect } = require("./inspect/index");

const HEADINGS = {
  deepStrictEqual: "Expected values to be strictly deep-equal:",
  strictEqual: "Expected values to be strictly equal:",
  deepEqual: "Expected values to be loosely deep-equal:",
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};
/** A run of lines that both sides share is cut when it is longer than this. */
const CONTEXT = 5;

/** @param {unknown} value */
const show = (value) =>
  inspect(value, {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: Infinity,
    sorted: true,
    getters: true,
  });
/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;

/** The two values line by line, with those that differ marked. @param {string[]} ours @param {string[]} theirs */
function diff(ours, theirs) {
  const tail = [];
  while (ours.length > 0 && ours.at(-1) === theirs.at(-1)) tail.push((theirs.pop(), ours.pop()));
  const lines = [];
  let [shared, removed, skipped] = [[], [], false];
  const flush = () => {
    const long = shared.length > CONTEXT;
    skipped ||= long;
    lines.push(
      ...removed,
      ...(long ? [...shared.slice(0, 2), "...", ...shared.slice(-2)] : shared),
    );
    [shared, removed] = [[], []];
  };
  for (let i = 0; i < Math.max(ours.length, theirs.length); i++) {
    const [a, b] = [ours[i], theirs[i]];
    if (a !== undefined && b !== undefined && (a === b || a === `${b},` || b === `${a},`)) {
      shared.push(`  ${a.length > b.length ? a : b}`);
      continue;
    }
    if (shared.length > 0) flush();
    if (a !== undefined) lines.push(`+ ${a}`);
    if (b !== undefined) removed.push(`- ${b}`);
  }
  flush();
  shared = tail.reverse().map((line) => `  ${line}`);
  flush();
  return `+ actual - expected${skipped ? " ... Lines skipped" : ""}\n\n${lines.join("\n")}`;
}

/** @param {unknown} actual @param {unknown} expected @param {string} operator */
function inequality(actual, expected, operator) {
  const [ours, theirs] = [show(actual), show(expected)];
  if (ours === theirs)
    return `Values have same structure but are not reference-equal:\n\n${ours}\n`;
  const references = operator === "strictEqual" && isObject(actual) && isObject(expected);
  const heading = references
    ? 'Expected "actual" to be reference-equal to "expected":'
    : HEADINGS[operator];
  const short = ours.length + theirs.length <= 12 && !isObject(actual) && !isObject(expected);
  if (short && (actual !== 0 || expected !== 0)) return `${heading}\n\n${ours} !== ${theirs}\n`;
  let text = `${heading}\n${diff(ours.split("\n"), theirs.split("\n"))}`;
  if (
    ours.length + theirs.length > 12 &&
    ours.length + theirs.length < 80 &&
    !(ours + theirs).includes("\n")
  ) {
    let same = 0;
    while (ours[same] === theirs[same]) same++;
    if (same > 2) text += `\n  ${" ".repeat(same)}^`;
  }
  return text;
}

/** @param {Options} failure */
function describe({ actual, expected, operator }) {
  switch (operator) {
    case "strictEqual":
    case "deepStrictEqual":
      return inequality(actual, expected, operator);
    case "notStrictEqual":
    case "notDeepStrictEqual": {
      const references = operator === "notStrictEqual" && Object(actual) === actual;
      const heading = references
        ? 'Expected "actual" not to be reference-equal to "expected":'
        : HEADINGS[operator];
      const shown = show(actual);
      return shown.includes("\n")
        ? `${heading}\n\n${shown}\n`
        : `${heading}${shown.length > 5 ? "\n\n" : " "}${shown}`;
    }
    case "deepEqual":
      return `${HEADINGS[operator]}\n\n${show(actual)}\n\nshould loosely deep-equal\n\n${show(expected)}`;
    case "notDeepEqual":
      return `${HEADINGS[operator]}\n\n${show(actual)}`;
    default:
      return `${show(actual)} ${operator} ${show(expected)}`;
  }
}

class AssertionError extends Error {
  /** @param {Options} failure `actual`, `expected`, `operator` and perhaps `message` */
  constructor(failure) {
    const { actual, expected, operator, message } = failure;
    super(message ?? describe(failure));
    const generatedMessage = failure.generatedMessage ?? !message;
    Object.assign(this, { generatedMessage, code: "ERR_ASSERTION", actual, expected, operator });
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  /** The message has shown both values in full. @param {number} _ @param {Options} options */
  [inspect.custom](_, options) {
    return inspect(this, { ...options, customInspect: false, depth: 0 });
  }
}
Object.defineProperty(AssertionError.prototype, "name", {
  value: "AssertionError",
  writable: true,
  configurable: true,
});

module.exports = { AssertionError };
