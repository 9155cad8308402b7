// The body of a function of `native` that loads the driver's own files, and returns a `require`
// for them.
"use strict";

// A guest may bind any global (`const URL = ...` in a session, an input named `Map`), so each
// file receives the ones that it relies on as parameters.
const INTRINSICS = `Array ArrayBuffer BigInt Boolean DataView Date Error Float64Array Function JSON
  Map Math Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set String Symbol
  SyntaxError TypeError Uint8Array Uint32Array WeakMap WeakSet globalThis`.split(/\s+/);

const parameters = ["require", "module", "native", ...INTRINSICS];
const intrinsics = INTRINSICS.map((name) => globalThis[name]);
/** @type {Map<string, { exports: any }>} */
const loaded = new Map();

/** @param {string[]} folder @param {string} specifier */
function load(folder, specifier) {
  const parts = [...folder];
  for (const part of specifier.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  const file = `${parts.join("/")}.js`;
  if (!loaded.has(file)) {
    const module = { exports: {} };
    loaded.set(file, module);
    const body = native.compile(native.call("library", file), `runpen:${file}`, parameters);
    body(
      (/** @type {string} */ name) => load(parts.slice(0, -1), name),
      module,
      native,
      ...intrinsics,
    );
  }
  return loaded.get(file).exports;
}

// @ts-expect-error: the file is the body of a function.
return (/** @type {string} */ name) => load([], name);
