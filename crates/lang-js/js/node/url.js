// `URL`, `URLSearchParams` and `url`. The host parses.
"use strict";

const { coded, invalidType, unavailableFunctions } = require("./errors");
const { inspect } = require("./inspect/index");
const { resolve } = require("./path");

/** Each URL's parameters tell it of changes, and are told of its, through these. */
let /** @type {Callback} */ attach, /** @type {Callback} */ reload;

class URLSearchParams {
  /** @type {[string, string][]} */
  #pairs = [];
  /** @type {Callback | undefined} */
  #onChange;

  static {
    attach = (params, onChange) => (params.#onChange = onChange);
    reload = (params, query) =>
      (params.#pairs = native.call("query_parse", query.replace(/^\?/, "")));
  }

  /** @param {any} [init] */
  constructor(init) {
    if (Object(init) !== init) reload(this, `${init ?? ""}`);
    else
      for (const [name, value] of init[Symbol.iterator] ? init : Object.entries(init))
        this.append(name, value);
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {string} name @param {string} value */
  append(name, value) {
    this.#pairs.push([`${name}`, `${value}`]);
    this.#onChange?.();
  }

  /** @param {string} name @param {string} [value] */
  delete(name, value) {
    this.#pairs = this.#pairs.filter(
      (pair) => pair[0] !== `${name}` || (value !== undefined && pair[1] !== `${value}`),
    );
    this.#onChange?.();
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const first = this.#pairs.find((pair) => pair[0] === `${name}`);
    if (!first) return this.append(name, value);
    first[1] = `${value}`;
    this.#pairs = this.#pairs.filter((pair) => pair === first || pair[0] !== first[0]);
    this.#onChange?.();
  }

  sort() {
    this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.#onChange?.();
  }

  /** @param {string} name */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    return this.#pairs.filter((pair) => pair[0] === `${name}`).map((pair) => pair[1]);
  }

  /** @param {string} name @param {string} [value] */
  has(name, value) {
    return this.getAll(name).some((found) => value === undefined || found === `${value}`);
  }

  /** @param {Callback} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [name, value] of this.#pairs) callback.call(self, value, name, this);
  }

  keys() {
    return this.#pairs.map((pair) => pair[0]).values();
  }
  values() {
    return this.#pairs.map((pair) => pair[1]).values();
  }
  entries() {
    return this.#pairs.map((pair) => [...pair]).values();
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  toString() {
    return native.call("query_format", this.#pairs);
  }

  [inspect.custom]() {
    const pairs = this.#pairs.map(([name, value]) => `${inspect(name)} => ${inspect(value)}`);
    if (pairs.length === 0) return "URLSearchParams {}";
    return pairs.join(", ").length > 78
      ? `URLSearchParams {\n  ${pairs.join(",\n  ")} }`
      : `URLSearchParams { ${pairs.join(", ")} }`;
  }
}

const PARTS =
  "href origin protocol username password host hostname port pathname search searchParams hash".split(
    " ",
  );

class URL {
  /** @type {Record<string, string>} */
  #parts;
  #params = new URLSearchParams();

  static {
    for (const name of PARTS) {
      /** @this {URL} */
      const get = function () {
        return name === "searchParams" ? this.#params : this.#parts[name];
      };
      /** @this {URL} @param {unknown} value */
      const set = function (value) {
        this.#parts =
          name === "href"
            ? new URL(value).#parts
            : native.call("url_set", this.#parts.href, name, `${value}`);
        reload(this.#params, this.#parts.search);
      };
      const fixed = name === "origin" || name === "searchParams";
      Object.defineProperty(this.prototype, name, {
        get,
        set: fixed ? undefined : set,
        enumerable: true,
        configurable: true,
      });
    }
  }

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base) {
    this.#parts = native.call("url_parse", `${input}`, base === undefined ? null : `${base}`);
    if (!this.#parts)
      throw Object.assign(coded(TypeError, "ERR_INVALID_URL", "Invalid URL"), {
        input: `${input}`,
      });
    reload(this.#params, this.#parts.search);
    attach(
      this.#params,
      () => (this.#parts = native.call("url_set", this.#parts.href, "search", `${this.#params}`)),
    );
  }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base) {
    return native.call("url_parse", `${input}`, base === undefined ? null : `${base}`) !== null;
  }

  /** @param {unknown} input @param {unknown} [base] */
  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  toString() {
    return this.#parts.href;
  }
  toJSON() {
    return this.#parts.href;
  }

  /** @param {number} depth @param {Options} options */
  [inspect.custom](depth, options) {
    return depth < 0
      ? this
      : `URL ${inspect(Object.fromEntries(PARTS.map((name) => [name, this[name]])), options)}`;
  }
}

for (const Kind of [URL, URLSearchParams]) {
  Object.defineProperty(Kind.prototype, Symbol.toStringTag, {
    value: Kind.name,
    configurable: true,
  });
}

/** @param {any} url */
function fileURLToPath(url) {
  if (typeof url === "string") url = new URL(url);
  if (!(url instanceof URL)) throw invalidType("path", "of type string or an instance of URL", url);
  const { protocol, pathname } = /** @type {any} */ (url);
  if (protocol !== "file:")
    throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  return decodeURIComponent(pathname);
}

/** @param {string} path */
function pathToFileURL(path) {
  const whole = resolve(path)
    .replace(/(.)$/s, path.endsWith("/") ? "$1/" : "$1")
    .replace("//", "/");
  return new URL(`file://${whole.replace(/[%\\?#\s]/g, encodeURIComponent)}`);
}

module.exports = {
  URL,
  URLSearchParams,
  fileURLToPath,
  pathToFileURL,
  ...unavailableFunctions("url", "parse format resolve"),
};
