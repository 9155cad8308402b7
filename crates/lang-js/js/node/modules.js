// Finding, compiling and running a guest's modules. `es-module` links and runs those that are ES.
"use strict";

const { lower } = require("../driver/compile");
const stack = require("../driver/stack");
const { builtin, builtins, isBuiltin } = require("./builtins");
const { coded, expectType, unavailable } = require("./errors");
const { EsModule, ForeignModule } = require("./es-module");
const fs = require("./fs/operations");
const { basename, dirname, extname, resolve: absolute } = require("./path");
const { fileURLToPath, pathToFileURL } = require("./url");

/** @typedef {InstanceType<typeof EsModule> | InstanceType<typeof ForeignModule>} Imported */
/** @typedef {{ body: Callback, lowered?: Lowered }} Compiled */

/** The names that CommonJS code can use, then the one through which lowered code reaches us. */
const PARAMETERS = ["exports", "require", "module", "__filename", "__dirname", "$runpen"];

/** @type {Record<string, Module>} `require.cache`. */
const cache = Object.create(null);
/** @type {Map<string, Imported>} What `import` has seen. */
const imported = new Map();
/** @type {Map<string, Compiled>} CommonJS that `import` has compiled and nothing has run. */
const precompiled = new Map();
/** @type {Module | undefined} */
let main;
let exposed = false;

class Module {
  /** @type {any} */
  exports = {};
  loaded = false;
  /** @type {Module[]} */
  children = [];

  /** @param {string} filename @param {Module | null} parent */
  constructor(filename, parent) {
    this.id = this.filename = filename;
    this.path = dirname(filename);
    this.parent = parent;
  }

  /** @param {string} specifier */
  require(specifier) {
    expectType(specifier, "string", "id");
    return builtin(specifier) ?? requireFile(resolve(specifier, this.filename, false), this);
  }
}

/** @param {string} specifier @param {string} from a file @param {boolean} es @returns {string} */
function resolve(specifier, from, es) {
  const wanted = es && specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier;
  if (es && /^(https?|data):/.test(wanted))
    throw unavailable(`Importing a URL (${wanted.slice(0, 200)})`);
  try {
    return native.call("resolve", wanted, dirname(absolute(from)), es);
  } catch (failure) {
    if (typeof failure?.code !== "string") throw failure;
    if (failure.code !== "MODULE_NOT_FOUND") throw coded(Error, failure.code, failure.message);
    if (!es) {
      const error = coded(
        Error,
        failure.code,
        `Cannot find module '${specifier}'\nRequire stack:\n- ${from}`,
      );
      throw Object.assign(error, { requireStack: [from] });
    }
    const what = /^[./]/.test(wanted)
      ? `module '${absolute(dirname(from), wanted)}'`
      : `package '${wanted}'`;
    throw coded(Error, "ERR_MODULE_NOT_FOUND", `Cannot find ${what} imported from ${from}`);
  }
}

/** @param {string} file */
const isTypeScript = (file) => /\.[cm]?ts$/.test(file);

/** What a file's name and package say that it is. @param {string} file @param {boolean} inWorkspace */
function goalOf(file, inWorkspace) {
  if (file.endsWith(".mjs") || file.endsWith(".mts")) return "module";
  if (file.endsWith(".cjs")) return "commonjs";
  const type = inWorkspace ? native.call("package_type", file) : null;
  // TypeScript uses `import` whatever it is compiled to.
  return type === null || (type === "commonjs" && isTypeScript(file)) ? "auto" : type;
}

/** @param {string} source @param {string} file @param {any} goal @param {boolean} typescript @returns {Compiled} */
function compile(source, file, goal, typescript) {
  if (source[0] === "\ufeff") source = source.slice(1);
  // Most CommonJS needs no lowering, and so no second parser.
  if (!typescript && goal !== "module" && !source.includes("import") && !source.startsWith("#!")) {
    stack.register(file, source);
    try {
      return { body: native.compile(source, file, PARAMETERS) };
    } catch {
      // It may be an ES module; if not, lowering reports the error with its place.
    }
  }
  const lowered = lower(source, file, goal, typescript);
  return { body: native.compile(lowered.code, file, PARAMETERS), lowered };
}

/** @param {string} file */
function compileFile(file) {
  if (extname(file) === ".node") throw unavailable(`The native addon ${basename(file)}`);
  return compile(fs.readFile(file, "utf8"), file, goalOf(file, true), isTypeScript(file));
}

/** The arguments for `PARAMETERS`, but for the last. @param {Module} module */
function commonjsScope(module) {
  const require = (/** @type {string} */ specifier) => module.require(specifier);
  require.resolve = (/** @type {string} */ specifier) =>
    isBuiltin(specifier) ? specifier : resolve(specifier, module.filename, false);
  require.main = main;
  require.cache = cache;
  return [module.exports, require, module, module.filename, module.path];
}

/** What lowered code calls. @param {string} file */
function linker(file) {
  /** @type {object | undefined} */
  let meta;
  return {
    /** @param {unknown} specifier */
    async import(specifier) {
      await undefined;
      const module = importFrom(`${specifier}`, file);
      module.link();
      await module.evaluate();
      return module.namespace;
    },
    meta: () => (meta ??= metaOf(absolute(file))),
  };
}

/** @param {string} filename */
function metaOf(filename) {
  const locate = (/** @type {string} */ specifier) =>
    isBuiltin(specifier)
      ? specifier.replace(/^(node:)?/, "node:")
      : `${pathToFileURL(resolve(specifier, filename, true))}`;
  return {
    __proto__: null,
    dirname: dirname(filename),
    filename,
    resolve: locate,
    url: `${pathToFileURL(filename)}`,
  };
}

/** @param {string} file @param {Compiled} compiled @param {boolean} typescript @param {Module} module */
function esModule(file, { body, lowered }, typescript, module = new Module(file, null)) {
  // As under the usual runners of TypeScript, it can mix `import` with `require`.
  const scope = typescript ? commonjsScope(module) : Array(5);
  const instantiate = (/** @type {object} */ hooks) =>
    body(...scope, { ...linker(file), ...hooks });
  const record = new EsModule(lowered, instantiate, (specifier) => importFrom(specifier, file));
  imported.set(file, record);
  return record;
}

/** @param {string} specifier @param {string} from @returns {Imported} */
function importFrom(specifier, from) {
  const own = builtin(specifier);
  const key = own ? specifier.replace(/^(node:)?/, "node:") : resolve(specifier, from, true);
  if (imported.has(key)) return imported.get(key);
  const isJson = key.endsWith(".json");
  if (!own && !isJson && !cache[key]) {
    const compiled = compileFile(key);
    if (compiled.lowered?.module) return esModule(key, compiled, isTypeScript(key));
    precompiled.set(key, compiled);
  }
  const foreign = new ForeignModule(() => own ?? requireFile(key, null), !isJson);
  imported.set(key, foreign);
  return foreign;
}

/** @param {string} file @param {Module | null} parent */
function requireFile(file, parent) {
  if (cache[file]) return cache[file].exports;
  const module = new Module(file, parent);
  if (file.endsWith(".json")) {
    module.exports = parseJson(file);
    cache[file] = module;
    return module.exports;
  }
  let record = imported.get(file);
  if (!(record instanceof EsModule)) {
    const compiled = precompiled.get(file) ?? compileFile(file);
    precompiled.delete(file);
    if (!compiled.lowered?.module) return runCommonjs(module, compiled);
    record = esModule(file, compiled, isTypeScript(file));
  }
  record.link();
  if (record.waits()) {
    const message = `require() cannot be used on an ESM graph with top-level await. Use import() instead.\n  Requiring ${file}`;
    throw coded(Error, "ERR_REQUIRE_ASYNC_MODULE", message);
  }
  record.evaluate();
  return "module.exports" in record.namespace
    ? record.namespace["module.exports"]
    : record.namespace;
}

/** @param {string} file */
function parseJson(file) {
  const text = fs.readFile(file, "utf8");
  try {
    return JSON.parse(text[0] === "\ufeff" ? text.slice(1) : text);
  } catch (error) {
    throw new SyntaxError(`${file}: ${error.message}`, { cause: error });
  }
}

/** @param {Module} module @param {Compiled} compiled */
function runCommonjs(module, { body, lowered }) {
  if (module.filename[0] === "/") cache[module.filename] = module;
  module.parent?.children.push(module);
  try {
    body.call(module.exports, ...commonjsScope(module), lowered && linker(module.filename));
    module.loaded = true;
  } finally {
    if (!module.loaded) delete cache[module.filename];
  }
  return module.exports;
}

/** Compiles a job's program. The result runs it, and may return a promise of its end. @param {Job} job */
function prepareMain(job) {
  const file = job.path ?? job.name ?? "[eval]";
  const typescript = job.typescript || isTypeScript(file);
  const compiled = compile(job.source, file, goalOf(file, job.kind === "file"), typescript);
  const module = Object.assign(new Module(file, null), { id: "." });
  main = !compiled.lowered?.module || typescript ? module : undefined;
  if (!compiled.lowered?.module) return () => void runCommonjs(module, compiled);
  // Node starts an ES module from a microtask, so its promises come before its ticks.
  return async () => {
    await undefined;
    const record = esModule(file, compiled, typescript, module);
    record.link();
    const pending = record.evaluate();
    if (pending) await pending;
  };
}

/** @param {any} file */
const createRequire = (file) =>
  commonjsScope(new Module(`${file}`.startsWith("file:") ? fileURLToPath(file) : file, null))[1];
builtins.set("module", {
  createRequire,
  isBuiltin,
  builtinModules: [...builtins.keys(), "module"],
});

/** Makes `require` and its companions globals, as `node -e` does, unless that has been done. */
function exposeCommonjs() {
  if (exposed) return;
  exposed = true;
  main = undefined;
  commonjsScope(new Module("[eval]", null)).forEach((value, i) => {
    Object.defineProperty(globalThis, PARAMETERS[i], { value, writable: true, configurable: true });
  });
}

module.exports = { exposeCommonjs, linker, prepareMain };
