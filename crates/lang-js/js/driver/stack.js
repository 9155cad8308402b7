// Stack traces in terms of the guest's own source.
"use strict";

/** @type {Map<string, { source: string, code: string, map: Uint32Array | null, offset: number }>} */
const files = new Map();
/** @typedef {{ file: string, line: number, column: number }} Place */
/** @type {WeakMap<object, Place>} Where each syntax error was found. */
const syntaxErrors = new WeakMap();

/**
 * Notes a guest's file. Frames of any other file are left out of traces.
 * @param {string} file
 * @param {string} source
 * @param {Lowered} [lowered] what was compiled, if not the source itself
 */
function register(file, source, lowered) {
  const { code = source, offset = 0, map = null } = lowered ?? {};
  files.set(file, {
    source,
    code,
    offset,
    map: map && new Uint32Array(new Uint8Array(map).buffer),
  });
}

/** The text that the engine was given for a guest's file. @param {string} file */
const codeOf = (file) => files.get(file)?.code;

/** @param {CallSite} site @returns {Place | undefined} */
function placeOf(site) {
  const file = site.getFileName();
  const known = files.get(file);
  const [line, column] = [site.getLineNumber() - known?.offset, site.getColumnNumber()];
  if (!known || !(line > 0)) return undefined;
  const { map } = known;
  if (!map?.length) return { file, line, column };
  // The last token that starts at or before the place, or else the first of its line.
  let [low, high] = [0, map.length / 4];
  while (low < high) {
    const middle = (low + high) >> 1;
    const order = map[middle * 4] + 1 - line || map[middle * 4 + 1] + 1 - column;
    if (order <= 0) low = middle + 1;
    else high = middle;
  }
  const first = low === 0 || (map[low * 4 - 4] + 1 < line && map[low * 4] + 1 === line);
  const token = (first ? low : low - 1) * 4;
  return { file, line: map[token + 2] + 1, column: map[token + 3] + 1 };
}

/** @param {CallSite} site */
function nameOf(site) {
  const name = site.getFunctionName();
  if (!name || name.startsWith("<")) return "";
  if (site.isConstructor?.()) return `new ${name}`;
  const type = site.getTypeName?.();
  return type && type !== "Object" && type !== "global" ? `${type}.${name}` : name;
}

/** The first line of a trace. @param {any} error */
function headline(error) {
  try {
    const text = Error.prototype.toString.call(error);
    const coded = typeof error.code === "string" && error.code.startsWith("ERR_");
    return coded ? text.replace(/^\w+(?=: )/, (name) => `${name} [${error.code}]`) : text;
  } catch {
    return "Error";
  }
}

/** The value of `error.stack`. @param {any} error @param {CallSite[]} sites */
function prepareStack(error, sites) {
  let text = headline(error);
  let room = Error.stackTraceLimit;
  for (const site of sites) {
    const place = placeOf(site);
    if (!place || !(room-- > 0)) continue;
    const [name, where] = [nameOf(site), `${place.file}:${place.line}:${place.column}`];
    text += `\n    at ${site.isAsync?.() ? "async " : ""}${name ? `${name} (${where})` : where}`;
  }
  return text;
}

/** A syntax error in a registered file. @param {string} message @param {Place} place */
function syntaxError(message, place) {
  const error = new SyntaxError(message);
  error.stack = `SyntaxError: ${message}\n    at ${place.file}:${place.line}:${place.column}`;
  syntaxErrors.set(error, place);
  return error;
}

/** The innermost of the guest's frames, with its line of source. @param {any} error */
function origin(error) {
  const stack = error instanceof Error ? error.stack : undefined;
  const frame = /^ {4}at (?:async )?(?:[^/[\n]* \()?(.+):(\d+):(\d+)\)?$/m.exec(String(stack));
  const place = syntaxErrors.get(error) ?? {
    file: frame?.[1],
    line: Number(frame?.[2]),
    column: Number(frame?.[3]),
  };
  const text = files.get(place.file)?.source.split(/\r\n|[\n\r\u2028\u2029]/)[place.line - 1];
  return text === undefined ? undefined : { ...place, text };
}

/** What Node prints above an uncaught error: its place, its line and a caret. @param {any} error */
function excerpt(error) {
  const found = origin(error);
  if (!found) return "";
  const start = found.text.length > 400 ? Math.max(found.column - 80, 0) : 0;
  const shown = found.text.slice(start, start + 400);
  const margin = shown.slice(0, Math.max(found.column - 1 - start, 0)).replace(/[^\t]/g, " ");
  return `${found.file}:${found.line}\n${shown}\n${margin}^\n\n`;
}

module.exports = { codeOf, excerpt, headline, origin, prepareStack, register, syntaxError };
