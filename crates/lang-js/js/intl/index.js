// `Intl` for American English and UTC. Anything else is refused, and never formatted wrongly.
"use strict";

const { unavailable, unavailableFunctions } = require("../node/errors");
const { comparer } = require("./collation");
const { dateParts } = require("./dates");
const { numberParts } = require("./numbers");

/** @param {any} locales */
function expectEnglish(locales) {
  const [locale = "en"] = [locales ?? []].flat();
  if (!/^(en(-US)?|default)$/i.test(locale))
    throw unavailable(`Formatting for the locale '${locale}'`);
}

/** @param {{ value: string }[]} parts */
const text = (parts) => parts.map((part) => part.value).join("");

/**
 * A constructor that also works without `new`, and whose methods need no `this`.
 * @param {string} name @param {(options: Options) => object} methods
 */
function service(name, methods) {
  /** @param {any} locales @param {Options} [options] */
  function Service(locales, options = {}) {
    if (name !== "Collator") expectEnglish(locales);
    const resolvedOptions = () => ({
      locale: "en-US",
      ...(name === "DateTimeFormat" && { timeZone: "UTC" }),
      ...options,
    });
    return Object.assign(Object.create(Service.prototype), methods(options), { resolvedOptions });
  }
  return Object.defineProperty(Service, "name", { value: name });
}

/** @param {(value: any, options: Options) => { value: string }[]} parts @returns {(options: Options) => object} */
const formatter = (parts) => (options) => ({
  format: (/** @type {unknown} */ value) => text(parts(value, options)),
  formatToParts: (/** @type {unknown} */ value) => parts(value, options),
});

const Intl = {
  NumberFormat: service("NumberFormat", formatter(numberParts)),
  DateTimeFormat: service(
    "DateTimeFormat",
    formatter((date = Date.now(), options) => dateParts(new Date(date), options, "any")),
  ),
  Collator: service("Collator", (options) => ({ compare: comparer(options) })),
  PluralRules: service("PluralRules", ({ type }) => ({
    /** @param {number} count */
    select(count) {
      const n = Math.abs(count);
      if (type !== "ordinal") return n === 1 ? "one" : "other";
      return (Math.floor(n / 10) % 10 !== 1 && ["one", "two", "few"][(n % 10) - 1]) || "other";
    },
  })),
  ListFormat: service("ListFormat", ({ type, style }) => ({
    /** @param {Iterable<string>} list */
    format(list) {
      const items = [...list];
      const word =
        type === "disjunction"
          ? "or"
          : type === "unit" || style === "narrow"
            ? ""
            : style === "short"
              ? "&"
              : "and";
      if (!word || items.length < 2)
        return items.join(type === "unit" && style === "narrow" ? " " : ", ");
      return `${items.slice(0, -1).join(", ")}${items.length > 2 ? "," : ""} ${word} ${items.at(-1)}`;
    },
  })),
  ...unavailableFunctions("Intl", "DisplayNames Locale RelativeTimeFormat Segmenter"),
};

const usualOrder = comparer({});

module.exports = {
  Intl,
  /** @param {string} a @param {string} b @param {any} _locales @param {Options} [options] */
  compare: (a, b, _locales, options) => (options ? comparer(options) : usualOrder)(a, b),
  /** @param {number | bigint} value @param {any} locales @param {Options} [options] */
  formatNumber: (value, locales, options = {}) => (
    expectEnglish(locales),
    text(numberParts(value, options))
  ),
  /** @param {Date} date @param {any} locales @param {Options | undefined} options @param {string} wanted */
  formatDate(date, locales, options, wanted) {
    expectEnglish(locales);
    return Number.isNaN(date.getTime())
      ? "Invalid Date"
      : text(dateParts(date, options ?? {}, wanted));
  },
};
