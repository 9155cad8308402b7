// Numbers as American English writes them.
"use strict";

const { unavailable } = require("../node/errors");

const SYMBOLS = {
  USD: "$",
  EUR: "€",
  GBP: "£",
  JPY: "¥",
  INR: "₹",
  KRW: "₩",
  CNY: "CN¥",
  CAD: "CA$",
  AUD: "A$",
  NZD: "NZ$",
  HKD: "HK$",
  MXN: "MX$",
  BRL: "R$",
  TWD: "NT$",
  ILS: "₪",
  VND: "₫",
  PHP: "₱",
};
const CURRENCY_DIGITS = {
  JPY: 0,
  KRW: 0,
  VND: 0,
  CLP: 0,
  ISK: 0,
  KWD: 3,
  BHD: 3,
  OMR: 3,
  JOD: 3,
  TND: 3,
};
const SCALES = {
  short: ["", "K", "M", "B", "T"],
  long: ["", " thousand", " million", " billion", " trillion"],
};
/** Options of which only these values are implemented. */
const SUPPORTED = {
  style: ["decimal", "currency", "percent"],
  notation: ["standard", "compact"],
  currencyDisplay: ["symbol", "code"],
  roundingMode: ["halfExpand"],
  roundingIncrement: [1],
  roundingPriority: ["auto"],
  trailingZeroDisplay: ["auto"],
};

/** @typedef {{ digits: string, point: number }} Decimal `point` digits come before the point. */

/** The shortest decimal form, which is what gets rounded. @param {number | bigint} magnitude @returns {Decimal} */
function decimalOf(magnitude) {
  if (typeof magnitude === "bigint")
    return { digits: `${magnitude}`, point: `${magnitude}`.length };
  const [mantissa, exponent] = magnitude.toExponential().split("e");
  return { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 };
}

/** Rounds half away from zero, to this many digits. @param {Decimal} decimal @param {number} count @returns {Decimal} */
function round({ digits, point }, count) {
  if (count >= digits.length) return { digits, point };
  const kept = `${BigInt(digits.slice(0, Math.max(count, 0)) || "0") + (digits[count] >= "5" ? 1n : 0n)}`;
  return kept === "0"
    ? { digits: kept, point: 1 }
    : { digits: kept, point: point + kept.length - count };
}

/** The digits before and after the point, and the name of the scale. @param {number | bigint} magnitude @param {Options} options */
function digitsOf(magnitude, options) {
  const {
    style,
    notation,
    minimumSignificantDigits: fewest,
    maximumSignificantDigits: most,
  } = options;
  const { minimumFractionDigits: low, maximumFractionDigits: high } = options;
  const compact = notation === "compact";
  const usual =
    style === "currency" && !compact ? (CURRENCY_DIGITS[options.currency.toUpperCase()] ?? 2) : 0;
  const max = high ?? Math.max(low ?? 0, (style ?? "decimal") === "decimal" ? 3 : usual);
  let min = low ?? Math.min(usual, max);
  if (!(min >= 0 && min <= max && max <= 100))
    throw new RangeError("maximumFractionDigits value is out of range.");

  const exact = decimalOf(magnitude);
  if (style === "percent" && magnitude > 0) exact.point += 2;
  const scaleOf = (/** @type {number} */ point) =>
    compact ? Math.min(Math.max(Math.floor((point - 1) / 3), 0), 4) : 0;
  const whole = exact.point - scaleOf(exact.point) * 3;
  const terse = compact && low === undefined && high === undefined;
  const { digits, point } = round(
    exact,
    fewest || most ? (most ?? 21) : terse ? Math.max(whole, 2) : whole + max,
  );
  const at = point - scaleOf(point) * 3;
  if (fewest || most) min = (fewest ?? 1) - at;
  const integer = (at > 0 ? digits.slice(0, at).padEnd(at, "0") : "0").padStart(
    options.minimumIntegerDigits ?? 1,
    "0",
  );
  const fraction = ("0".repeat(Math.max(-at, 0)) + digits.slice(Math.max(at, 0)))
    .replace(/0+$/, "")
    .padEnd(min, "0");
  return { integer, fraction, scale: SCALES[options.compactDisplay ?? "short"][scaleOf(point)] };
}

/** @param {any} input @param {Options} options */
function numberParts(input, options) {
  for (const [name, values] of Object.entries(SUPPORTED)) {
    const given = /** @type {never} */ (options[name]);
    if (given !== undefined && !values.includes(given))
      throw unavailable(`The number format ${name}: '${given}'`);
  }
  const { style, currency, signDisplay, useGrouping } = options;
  if (style === "currency" && !currency)
    throw new TypeError("Currency code is required with currency style.");
  const value = typeof input === "bigint" ? input : Number(input);
  const negative = value < 0 || Object.is(value, -0);
  const finite = typeof value === "bigint" || Number.isFinite(value);
  const { integer, fraction, scale } = digitsOf(finite ? (negative ? -value : value) : 0, options);

  /** @type {{ type: string, value: string }[]} */
  const parts = [];
  const add = (/** @type {string} */ type, /** @type {string} */ text) =>
    text && parts.push({ type, value: text });
  const zero = finite ? !/[1-9]/.test(integer + fraction) : Number.isNaN(value);
  const unsigned =
    signDisplay === "never" ||
    (zero && (signDisplay === "exceptZero" || signDisplay === "negative"));
  const bracketed =
    negative && !unsigned && style === "currency" && options.currencySign === "accounting";
  if (bracketed) add("literal", "(");
  else if (negative && !unsigned) add("minusSign", "-");
  else if (!unsigned && (signDisplay === "always" || signDisplay === "exceptZero"))
    add("plusSign", "+");
  if (style === "currency") {
    const symbol = options.currencyDisplay !== "code" && SYMBOLS[currency.toUpperCase()];
    add("currency", symbol || currency.toUpperCase());
    if (!symbol && finite) add("literal", "\u00a0");
  }
  if (finite) {
    const grouped = useGrouping !== false && (options.notation !== "compact" || integer.length > 4);
    (grouped ? integer.split(/\B(?=(?:\d{3})+$)/) : [integer]).forEach(
      (group, i) => (add("group", i ? "," : ""), add("integer", group)),
    );
    add("decimal", fraction && ".");
    add("fraction", fraction);
    add("compact", scale);
  } else {
    add(zero ? "nan" : "infinity", zero ? "NaN" : "∞");
  }
  add("percentSign", style === "percent" ? "%" : "");
  add("literal", bracketed ? ")" : "");
  return parts;
}

module.exports = { numberParts };
