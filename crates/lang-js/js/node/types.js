// `util.types`: what an object really is, whatever its prototype says.
"use strict";

/** @param {unknown} value */
const tagOf = (value) => Object.prototype.toString.call(value).slice(8, -1);
/** @param {string[]} tags */
const tagged =
  (...tags) =>
  (/** @type {unknown} */ value) =>
    tags.includes(tagOf(value));

/**
 * A test by a method that only works on the real thing. Throwing is slow, so it is tried only on
 * likely objects.
 * @param {any} Kind @param {string} name @returns {(value: any) => boolean}
 */
function branded(Kind, name) {
  const { get, value: method } = Object.getOwnPropertyDescriptor(Kind.prototype, name);
  return (value) => {
    if (!(value instanceof Kind)) return false;
    try {
      (get ?? method).call(value);
      return true;
    } catch {
      return false;
    }
  };
}

const boxes = {
  isNumberObject: branded(Number, "valueOf"),
  isStringObject: branded(String, "valueOf"),
  isBooleanObject: branded(Boolean, "valueOf"),
  isBigIntObject: branded(BigInt, "valueOf"),
  isSymbolObject: branded(Symbol, "valueOf"),
};
const boxTests = Object.values(boxes);
/** @type {WeakSet<object>} The namespaces of ES modules. */
const namespaces = new WeakSet();

const types = {
  ...boxes,
  /** @param {unknown} value */
  isBoxedPrimitive: (value) => boxTests.some((test) => test(value)),
  isDate: branded(Date, "getTime"),
  isRegExp: branded(RegExp, "source"),
  isMap: branded(Map, "size"),
  isSet: branded(Set, "size"),
  isWeakMap: branded(WeakMap, "has"),
  isWeakSet: branded(WeakSet, "has"),
  isArrayBuffer: branded(ArrayBuffer, "byteLength"),
  isDataView: branded(DataView, "buffer"),
  isAnyArrayBuffer: tagged("ArrayBuffer", "SharedArrayBuffer"),
  isArrayBufferView: ArrayBuffer.isView,
  /** @param {unknown} value */
  isTypedArray: (value) => ArrayBuffer.isView(value) && !(value instanceof DataView),
  /** @param {unknown} value */
  isPromise: (value) => value instanceof Promise && native.promiseState(value) !== undefined,
  /** @param {any} value */
  isModuleNamespaceObject: (value) => namespaces.has(value),
  isNativeError: tagged("Error"),
  isArgumentsObject: tagged("Arguments"),
  isAsyncFunction: tagged("AsyncFunction", "AsyncGeneratorFunction"),
  isGeneratorFunction: tagged("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: tagged("Generator", "AsyncGenerator"),
  isMapIterator: tagged("Map Iterator"),
  isSetIterator: tagged("Set Iterator"),
};
for (const kind of "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64 BigInt64 BigUint64".split(
  " ",
)) {
  types[`is${kind}Array`] = tagged(`${kind}Array`);
}

const intrinsics = new Set(Object.getOwnPropertyNames(globalThis).map((name) => globalThis[name]));
intrinsics.add(Object.getPrototypeOf(Uint8Array));

/** Whether it is one of the language's own constructors. @param {unknown} value */
const isIntrinsic = (value) => typeof value === "function" && intrinsics.has(value);

/** Whether a key is that of an array's item. @param {string | symbol} key */
const isIndex = (key) => typeof key === "string" && `${Number(key) >>> 0}` === key;

/** Own keys, symbols included. @param {object} value @param {boolean} [hidden] those not enumerable too */
function ownKeys(value, hidden) {
  if (hidden) return Reflect.ownKeys(value);
  /** @type {(string | symbol)[]} */
  const keys = Object.keys(value);
  for (const symbol of Object.getOwnPropertySymbols(value)) {
    if (Object.prototype.propertyIsEnumerable.call(value, symbol)) keys.push(symbol);
  }
  return keys;
}

/** Own keys but for the indices, which come first. @type {typeof ownKeys} */
function namedKeys(value, hidden) {
  // Listing a million indices to find no other key would cost more than all the rest.
  if (ArrayBuffer.isView(value) && value.byteLength > 4096) return [];
  const keys = ownKeys(value, hidden);
  let start = keys.length;
  while (start > 0 && !isIndex(keys[start - 1])) start--;
  return keys.slice(start);
}

module.exports = { isIndex, isIntrinsic, namedKeys, namespaces, ownKeys, tagOf, types };
