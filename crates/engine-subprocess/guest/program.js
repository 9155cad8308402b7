// Running a program, as `node` does.
"use strict";

const { Buffer } = require("node:buffer");
const { readFileSync } = require("node:fs");
const Module = require("node:module");
const { dirname, join, resolve } = require("node:path");
const process = require("node:process");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");
const { isModule, isTypeScript, strip } = require("./source");

const GUEST_FILES = dirname(process.argv[1]);
let hasHooks = false;

/** The hooks take a thread, so only a program that needs them gets them. @param {object} [data] */
function addHooks(data) {
  if (!hasHooks) Module.register(pathToFileURL(join(GUEST_FILES, "hooks.js")), { data });
  hasHooks = true;
}

/** @param {any} module @param {string} file */
function requireTypeScript(module, file) {
  process.setSourceMapsEnabled(true);
  module._compile(strip(readFileSync(file, "utf8"), file), file);
}
Object.assign(Module._extensions, { ".ts": requireTypeScript, ".cts": requireTypeScript });

/** Makes `require` and its companions globals, as `node -e` does. */
function exposeCommonjs(name = "[eval]") {
  const module = Object.assign(new Module(name), { filename: resolve(name) });
  if (name !== "[eval]") process.mainModule = module;
  const require = Module.createRequire(module.filename);
  const place = { __filename: name, __dirname: dirname(name) };
  for (const [key, value] of Object.entries({
    require,
    module,
    exports: module.exports,
    ...place,
  })) {
    Object.defineProperty(globalThis, key, { value, writable: true, configurable: true });
  }
}

/** `import()`, as from a file in the working directory. @param {string} specifier @param {Options} [options] */
function importHere(specifier, options) {
  if (specifier.startsWith(".") || isTypeScript(specifier)) addHooks();
  const module = new Module("[eval]");
  module._compile("exports.load = (name, options) => import(name, options)", resolve("[eval]"));
  return module.exports.load(specifier, options);
}

/** @param {Job} job */
function start(job) {
  const name = job.path ?? job.name ?? "[eval]";
  const file = resolve(name);
  const given = Buffer.from(job.source)
    .toString()
    .replace(/^\ufeff/, "");
  const typescript = job.typescript || isTypeScript(file);
  const isNamed = job.kind !== "code" || job.name;
  process.argv = [process.execPath, ...(isNamed ? [job.path ?? name] : []), ...job.args];
  process.mainModule = undefined;
  if (typescript) process.setSourceMapsEnabled(true);

  // If the program throws and handles that itself, this lets its ticks run before its timers.
  require("node:timers")
    .setTimeout(() => {})
    .unref();

  // Each is called from the queue of ticks, so that no frame of this file is in a trace.
  const isPlainFile = job.kind === "file" && !typescript;
  if (isPlainFile && !/\.[cm]?ts["'`]/.test(given)) return process.nextTick(Module.runMain, file);
  const isEs = isModule(given, name, typescript);
  const source = typescript ? strip(given, file) : given;
  if (isEs) {
    // TypeScript is often written with `import` and compiled to CommonJS.
    if (typescript) exposeCommonjs(file);
    const url = pathToFileURL(file).href.replace(/%5Beval%5D$/, "[eval]");
    addHooks({ url, source });
    return void importHere(url).finally(settleLater());
  }
  if (/\bimport\s*\(/.test(source)) addHooks();
  const module = Object.assign(new Module(file), { id: ".", filename: file });
  module.paths = Module._nodeModulePaths(dirname(file));
  Module._cache[file] = process.mainModule = module;
  process.nextTick(module._compile.bind(module, source, file));
}

/** Exits with Node's own code if the result is never called, as when an await never settles. */
function settleLater() {
  const unsettled = () => void (process.exitCode ??= 13);
  process.on("exit", unsettled);
  return () => process.off("exit", unsettled);
}

/** The `compile` of the shared driver. @param {string} body @param {string} filename @param {string[]} parameters */
const compile = (body, filename, parameters) => vm.compileFunction(body, parameters, { filename });

module.exports = { compile, exposeCommonjs, importHere, start };
