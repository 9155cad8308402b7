// `crypto`: hashes and randomness.
"use strict";

const { Buffer, bytesOf, dataOf, wrap } = require("./buffer");
const {
  coded,
  expectInteger,
  expectType,
  invalidType,
  outOfRange,
  unavailableFunctions,
} = require("./errors");
const { later } = require("./loop");
const { types } = require("./types");

/** Each algorithm's block size in bytes. */
const BLOCKS = { md5: 64, sha1: 64, sha224: 64, sha256: 64, sha384: 128, sha512: 128 };

/** @param {string} name */
function algorithmOf(name) {
  expectType(name, "string", "algorithm");
  const algorithm = name.toLowerCase().replace(/^rsa-/, "").replace("-", "");
  if (!Object.hasOwn(BLOCKS, algorithm)) throw new Error("Digest method not supported");
  return algorithm;
}

/** @param {Uint8Array} bytes @param {string} [encoding] */
const encoded = (bytes, encoding) =>
  Buffer.isEncoding(encoding) ? wrap(bytes).toString(encoding) : wrap(bytes);

class Hash {
  /** @type {number | undefined} The host's number for it, until it is finished. */
  #id;

  /** @param {number} id */
  constructor(id) {
    this.#id = id;
  }

  #open() {
    if (this.#id === undefined)
      throw coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
    return this.#id;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    native.call("hash_update", this.#open(), dataOf(data, encoding, "data"));
    return this;
  }

  /** @param {string} [encoding] @returns {any} */
  digest(encoding) {
    const bytes = native.call("hash_finish", this.#open());
    this.#id = undefined;
    return encoded(bytes, encoding);
  }

  copy() {
    return new Hash(native.call("hash_copy", this.#open()));
  }
}

/** @param {string} algorithm */
const createHash = (algorithm) => new Hash(native.call("hash_start", algorithmOf(algorithm)));

/** As RFC 2104 defines it. */
class Hmac {
  #inner;
  #outer;

  /** @param {string} algorithm @param {unknown} key */
  constructor(algorithm, key) {
    const block = new Uint8Array(BLOCKS[algorithmOf(algorithm)]);
    const secret = bytesOf(key, "utf8", "key");
    block.set(
      secret.length > block.length ? createHash(algorithm).update(secret).digest() : secret,
    );
    this.#inner = createHash(algorithm).update(block.map((byte) => byte ^ 0x36));
    this.#outer = createHash(algorithm).update(block.map((byte) => byte ^ 0x5c));
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#inner.update(data, encoding);
    return this;
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    return this.#outer.update(this.#inner.digest()).digest(encoding);
  }
}

/** @param {unknown} value @param {Callback} [callback] */
const deliver = (value, callback) => (callback ? later(() => callback(null, value)) : value);
/** @param {any} data @param {string} name */
const viewOf = (data, name) =>
  bytesOf(data instanceof ArrayBuffer ? new Uint8Array(data) : data, "utf8", name);

/** @param {any} target */
function randomFillSync(target, offset = 0, size = target.byteLength - offset) {
  viewOf(target, "buf").set(native.call("random", size), offset);
  return target;
}

/** @param {any} array */
function getRandomValues(array) {
  const { DOMException } = require("../web/events");
  if (!types.isTypedArray(array) || array[Symbol.toStringTag].startsWith("Float")) {
    throw new DOMException(
      "The data argument must be an integer-type TypedArray",
      "TypeMismatchError",
    );
  }
  if (array.byteLength > 65536)
    throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
  return randomFillSync(array);
}

function randomUUID() {
  const bytes = native.call("random", 16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return native.call("decode", bytes, "hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @param {any[]} args a minimum, which is optional, a bound and perhaps a callback */
function randomInt(...args) {
  const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
  const [min, max] = args.length < 2 ? [0, args[0]] : args;
  if (!Number.isSafeInteger(min)) throw invalidType("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw invalidType("max", "a safe integer", max);
  if (max <= min) throw outOfRange("max", `greater than the value of "min" (${min})`, max);
  expectInteger(max - min, "max - min", 1, 2 ** 48 - 1);
  // Draws past the last whole multiple of the range would favour small results.
  const bound = 2 ** 48 - (2 ** 48 % (max - min));
  for (;;) {
    const draw = native
      .call("random", 6)
      .reduce((/** @type {number} */ sum, /** @type {number} */ byte) => sum * 256 + byte);
    if (draw < bound) return deliver(min + (draw % (max - min)), callback);
  }
}

const subtle = {
  /** @param {any} algorithm @param {any} data */
  digest: async (algorithm, data) =>
    createHash(algorithm.name ?? algorithm)
      .update(viewOf(data, "data"))
      .digest().buffer,
  ...unavailableFunctions(
    "crypto.subtle",
    "encrypt decrypt sign verify generateKey importKey exportKey deriveKey deriveBits",
  ),
};

module.exports = {
  createHash,
  getRandomValues,
  randomFillSync,
  randomInt,
  randomUUID,
  subtle,
  webcrypto: { getRandomValues, randomUUID, subtle },
  getHashes: () => Object.keys(BLOCKS),
  /** @param {string} algorithm @param {unknown} key */
  createHmac: (algorithm, key) => new Hmac(algorithm, key),
  /** @param {string} algorithm @param {unknown} data */
  hash: (algorithm, data, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  /** @param {number} size @param {Callback} [callback] */
  randomBytes(size, callback) {
    expectInteger(size, "size", 0, 2 ** 31 - 1);
    return deliver(wrap(native.call("random", size)), callback);
  },
  /** @param {unknown} left @param {unknown} right */
  timingSafeEqual(left, right) {
    const [a, b] = [viewOf(left, "buf1"), viewOf(right, "buf2")];
    if (a.length !== b.length) {
      throw coded(
        RangeError,
        "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH",
        "Input buffers must have the same byte length",
      );
    }
    return a.reduce((difference, byte, i) => difference | (byte ^ b[i]), 0) === 0;
  },
  ...unavailableFunctions(
    "crypto",
    `createCipheriv createDecipheriv createSign createVerify createECDH createSecretKey generateKeyPair
     generateKeyPairSync hkdf hkdfSync pbkdf2 pbkdf2Sync scrypt scryptSync sign verify`,
  ),
};
