// TypeScript as JavaScript that Node can run, and whether source is an ES module.
"use strict";

const { Buffer } = require("node:buffer");
const { call } = require("./channel");

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** @param {string} file */
const isTypeScript = (file) => /\.[cm]?ts$/.test(file);

/** @param {string} file */
const goalOf = (file) =>
  ({ m: "module", c: "commonjs" })[/\.([cm])[jt]s$/.exec(file)?.[1]] ?? "auto";

/** Asks the transformer, and throws its complaint as Node would. @param {string} op @param {string} source @param {string} file @param {unknown[]} more */
function ask(op, source, file, ...more) {
  try {
    return call(op, source, goalOf(file), ...more);
  } catch (found) {
    if (typeof found?.line !== "number") throw found;
    const error = new SyntaxError(found.message);
    const line = source.split(/\r?\n/)[found.line - 1]?.slice(0, 400) ?? "";
    const caret = "^".padStart(Math.min(found.column, 400));
    error.stack = `${file}:${found.line}\n${line}\n${caret}\n\nSyntaxError: ${found.message}`;
    throw error;
  }
}

/** @param {string} source @param {string} file @param {boolean} typescript */
function isModule(source, file, typescript) {
  if (goalOf(file) !== "auto") return goalOf(file) === "module";
  // Only the parser can tell, and most scripts need not wait for it.
  if (!/\b(?:import|export|await)\b/.test(source)) return false;
  return ask("transform", source, file, typescript, []).module;
}

/** @param {number} number */
function vlq(number) {
  let text = "";
  for (let rest = number < 0 ? (-number << 1) | 1 : number << 1; !text || rest; rest >>>= 5) {
    text += BASE64[(rest & 31) | (rest > 31 ? 32 : 0)];
  }
  return text;
}

/** The JavaScript, with a source map. @param {string} source @param {string} file */
function strip(source, file) {
  source = source.replace(/^\ufeff/, "");
  const { code, map } = ask("strip", source, file);
  const tokens = new Uint32Array(map.buffer);
  let mappings = "";
  let last = [0, 0, 0, 0];
  for (let at = 0; at < tokens.length; at += 4) {
    const token = [...tokens.subarray(at, at + 4)];
    const lines = token[0] - last[0];
    mappings += lines ? ";".repeat(lines) : at ? "," : "";
    const steps = [token[1] - (lines ? 0 : last[1]), 0, token[2] - last[2], token[3] - last[3]];
    mappings += steps.map(vlq).join("");
    last = token;
  }
  const whole = { version: 3, sources: [file], sourcesContent: [source], names: [], mappings };
  const data = Buffer.from(JSON.stringify(whole)).toString("base64");
  return `${code}\n//# sourceMappingURL=data:application/json;base64,${data}`;
}

module.exports = { isModule, isTypeScript, strip };
