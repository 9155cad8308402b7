// Hooks for Node's loader of ES modules: TypeScript, and a program that is in no file.
"use strict";

const { readFileSync } = require("node:fs");
const { fileURLToPath } = require("node:url");
const { isModule, isTypeScript, strip } = require("./source");

/** @type {{ url: string, source: string } | undefined} */
let main;

/** @param {typeof main} given */
function initialize(given) {
  main = given;
}

/** @param {string} specifier @param {Options} context @param {Callback} next */
async function resolve(specifier, context, next) {
  if (specifier === main?.url) return { url: specifier, shortCircuit: true };
  try {
    return await next(specifier, context);
  } catch (error) {
    if (!/^\.\.?\//.test(specifier)) throw error;
    // TypeScript names a file by what it compiles to, or with no extension.
    const typed = specifier.replace(/\.([cm]?)js$/, ".$1ts");
    for (const other of [typed, `${specifier}.ts`, `${specifier}/index.ts`]) {
      const found = await next(other, context).catch(() => undefined);
      if (found) return found;
    }
    throw error;
  }
}

/** @param {string} url @param {Options} context @param {Callback} next */
function load(url, context, next) {
  if (url === main?.url) return { format: "module", source: main.source, shortCircuit: true };
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!isTypeScript(file)) return next(url, context);
  const source = readFileSync(file, "utf8");
  if (!isModule(source, file, true)) return { format: "commonjs", shortCircuit: true };
  return { format: "module", source: strip(source, file), shortCircuit: true };
}

module.exports = { initialize, load, resolve };
