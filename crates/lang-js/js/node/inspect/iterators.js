// Lets `console.log(map.keys())` show the keys. JavaScript cannot look into an iterator without
// using it up, so each one that a Map or a Set hands out by name remembers where it came from.
"use strict";

/** A constructor that returns another object puts its subclass's private fields on that one. */
const Carrier = /** @type {new (target: object) => {}} */ (
  /** @type {unknown} */ (
    function (/** @type {object} */ target) {
      return target;
    }
  )
);

class Origin extends Carrier {
  #collection;
  #method;

  /** @param {object} iterator @param {object} collection @param {Callback} method */
  constructor(iterator, collection, method) {
    super(iterator);
    this.#collection = collection;
    this.#method = method;
  }

  /** What an iterator started with, or undefined for any other object. @param {object} value */
  static remainingOf(value) {
    if (!(#method in value)) return undefined;
    return {
      items: [...value.#method.call(value.#collection)],
      pairs: value.#method.name === "entries",
    };
  }
}

for (const { prototype } of [Map, Set]) {
  for (const name of ["keys", "values", "entries"]) {
    const method = prototype[name];
    prototype[name] = {
      [name]() {
        return new Origin(method.call(this), this, method);
      },
    }[name];
  }
}

module.exports = { remainingOf: Origin.remainingOf };
