// From a guest's source to a function, by way of the host's `transform`.
"use strict";

const stack = require("./stack");

/** @type {WeakSet<object>} Syntax errors that more source could cure. */
const unfinished = new WeakSet();

/**
 * Strips types and lowers module syntax.
 * @param {string} source
 * @param {string} file
 * @param {"auto" | "commonjs" | "module" | "eval" | "session"} goal
 * @param {boolean} typescript
 * @param {string[]} [constants] globals that the code must not assign
 * @returns {Lowered}
 */
function lower(source, file, goal, typescript, constants = []) {
  try {
    const lowered = native.call("transform", source, goal, typescript, constants);
    stack.register(file, source, lowered);
    return lowered;
  } catch (found) {
    if (typeof found?.incomplete !== "boolean") throw found;
    stack.register(file, source);
    const error = stack.syntaxError(found.message, {
      file,
      line: found.line,
      column: found.column,
    });
    if (found.incomplete) unfinished.add(error);
    throw error;
  }
}

module.exports = { isUnfinished: (/** @type {any} */ e) => unfinished.has(e), lower };
