// Linking and running ES modules, which the host has lowered to functions.
//
// A lowered module takes the namespaces of its requests. It first hands over a getter for each
// export, then pauses (at a `yield`, or at an `await` if it has others), and runs when resumed.
"use strict";

const { namespaces } = require("./types");

function makeNamespace() {
  const namespace = Object.create(null, { [Symbol.toStringTag]: { value: "Module" } });
  namespaces.add(namespace);
  return namespace;
}

/** Adds exports, keeping all of them sorted. @param {object} namespace @param {[string, () => unknown][]} getters */
function expose(namespace, getters) {
  const all = new Map(getters);
  for (const name of Object.keys(namespace)) {
    all.set(name, Object.getOwnPropertyDescriptor(namespace, name).get);
    delete namespace[name];
  }
  for (const name of [...all.keys()].sort()) {
    Object.defineProperty(namespace, name, {
      get: all.get(name),
      enumerable: true,
      configurable: true,
    });
  }
}

/** CommonJS, JSON or one of Node's modules, as `import` sees it. */
class ForeignModule {
  namespace = makeNamespace();
  #load;
  #named;

  /** @param {() => any} load @param {boolean} named whether its properties are exports too */
  constructor(load, named) {
    this.#load = load;
    this.#named = named;
  }

  // It has no requests that are known before it runs.
  link() {}

  waits() {
    return false;
  }

  /** @returns {undefined} */
  evaluate() {
    if ("default" in this.namespace) return;
    const exports = this.#load();
    const names = this.#named && Object(exports) === exports ? Object.keys(exports) : [];
    /** @type {[string, () => unknown][]} */
    const getters = names.map((name) => [name, () => exports[name]]);
    expose(this.namespace, [...getters, ["default", () => exports]]);
  }
}

class EsModule {
  namespace = makeNamespace();
  #lowered;
  #instantiate;
  #find;
  /** @type {(EsModule | ForeignModule)[] | undefined} One for each request, once linked. */
  #needs;
  /** @type {() => Promise<unknown> | undefined} */
  #resume;
  #started = false;
  /** @type {Promise<unknown> | undefined} */
  #pending;
  /** @type {{ error: unknown } | undefined} */
  #failure;

  /**
   * @param {Lowered} lowered
   * @param {(hooks: object) => Callback} instantiate
   * @param {(specifier: string) => EsModule | ForeignModule} find
   */
  constructor(lowered, instantiate, find) {
    this.#lowered = lowered;
    this.#instantiate = instantiate;
    this.#find = find;
  }

  /** Loads all that it imports, and runs none of it. */
  link() {
    if (this.#needs) return;
    this.#needs = this.#lowered.requests.map(({ specifier }) => this.#find(specifier));
    const { promise: gate, resolve: open } = Promise.withResolvers();
    const exports = (/** @type {[string, () => unknown][]} */ getters) =>
      expose(this.namespace, getters);
    const paused = this.#instantiate({ exports, gate })(
      ...this.#needs.map((need) => need.namespace),
    );
    if (!this.#lowered.waits) paused.next();
    this.#resume = this.#lowered.waits ? () => (open(undefined), paused) : () => void paused.next();
    try {
      for (const need of this.#needs) need.link();
    } catch (error) {
      this.#needs = undefined;
      throw error;
    }
    this.#exposeStars();
  }

  /** Whether it, or anything that it imports, has a top-level await. @returns {boolean} */
  waits(seen = new Set()) {
    if (seen.has(this)) return false;
    seen.add(this);
    return this.#lowered.waits || this.#needs.some((need) => need.waits(seen));
  }

  /** Runs it once, after all that it imports. The result is a promise only if any of them waits. */
  evaluate() {
    if (this.#failure) throw this.#failure.error;
    if (this.#started) return this.#pending;
    this.#started = true;
    try {
      const waiting = this.#needs.map((need) => need.evaluate()).filter(Boolean);
      this.#pending =
        waiting.length > 0 ? Promise.all(waiting).then(() => this.#run()) : this.#run();
    } catch (error) {
      this.#failure = { error };
      throw error;
    }
    return this.#pending;
  }

  #run() {
    // Only now are the names of CommonJS modules known.
    this.#exposeStars();
    this.#lowered.requests.forEach(({ specifier, names }, i) => {
      const missing = names.find((name) => !(name in this.#needs[i].namespace));
      if (missing === undefined) return;
      throw new SyntaxError(
        `The requested module '${specifier}' does not provide an export named '${missing}'`,
      );
    });
    return this.#resume();
  }

  #exposeStars() {
    this.#lowered.requests.forEach(({ star }, i) => {
      if (!star) return;
      const source = this.#needs[i].namespace;
      const names = Object.keys(source).filter((name) => name !== "default");
      expose(
        this.namespace,
        names.map((name) => [name, () => source[name]]),
      );
    });
  }
}

module.exports = { EsModule, ForeignModule };
