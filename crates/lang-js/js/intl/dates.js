// Dates and times in UTC, as American English writes them.
"use strict";

const { unavailable } = require("../node/errors");

const MONTHS =
  "January February March April May June July August September October November December".split(
    " ",
  );
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DATE = { year: "numeric", month: "numeric", day: "numeric" };
const TIME = { hour: "numeric", minute: "numeric", second: "numeric" };
const DATE_STYLES = {
  full: { ...DATE, month: "long", weekday: "long" },
  long: { ...DATE, month: "long" },
  medium: { ...DATE, month: "short" },
  short: { ...DATE, year: "2-digit" },
};
const TIME_STYLES = {
  full: { ...TIME, timeZoneName: "long" },
  long: { ...TIME, timeZoneName: "short" },
  medium: TIME,
  short: { ...TIME, second: undefined },
};

/** @typedef {{ type: string, value: string }[]} Parts */

/** @param {number} value @param {string} style */
const digits = (value, style) =>
  style === "2-digit" ? `${value % 100}`.padStart(2, "0") : `${value}`;
/** @param {string} name @param {string} style */
const word = (name, style) => (style === "long" ? name : name.slice(0, style === "short" ? 3 : 1));
/** @param {string} type @param {string | false | undefined} value @returns {Parts} */
const field = (type, value) => (value ? [{ type, value }] : []);
/** @param {string} separator @param {Parts[]} groups @returns {Parts} */
const joined = (separator, ...groups) =>
  groups
    .filter((group) => group.length > 0)
    .flatMap((group, i) => [...field("literal", i > 0 && separator), ...group]);

/** @param {Date} date @param {Options} shown */
function calendarParts(date, shown) {
  const spelled = ["long", "short", "narrow"].includes(shown.month);
  const monthText = spelled
    ? word(MONTHS[date.getUTCMonth()], shown.month)
    : digits(date.getUTCMonth() + 1, shown.month);
  const month = field("month", shown.month && monthText);
  const day = field("day", shown.day && digits(date.getUTCDate(), shown.day));
  const year = field("year", shown.year && digits(date.getUTCFullYear(), shown.year));
  const weekday = field("weekday", shown.weekday && word(DAYS[date.getUTCDay()], shown.weekday));
  const rest = spelled
    ? joined(shown.day ? ", " : " ", joined(" ", month, day), year)
    : joined("/", month, day, year);
  return shown.day && !shown.month ? joined(" ", rest, weekday) : joined(", ", weekday, rest);
}

/** @param {Date} date @param {Options} shown */
function clockParts(date, shown) {
  const hours = date.getUTCHours();
  const twelve = shown.hour12 ?? !["h23", "h24"].includes(shown.hourCycle);
  // Node 20 counts from 1 to 24 when it is only told not to count to 12.
  const midnight = shown.hour12 === false || shown.hourCycle === "h24" ? 24 : 0;
  const hour = twelve ? digits(hours % 12 || 12, shown.hour) : digits(hours || midnight, "2-digit");
  const alone = [shown.hour, shown.minute, shown.second].filter(Boolean).length === 1;
  const clock = joined(
    ":",
    field("hour", shown.hour && hour),
    field("minute", shown.minute && digits(date.getUTCMinutes(), alone ? "numeric" : "2-digit")),
    field("second", shown.second && digits(date.getUTCSeconds(), alone ? "numeric" : "2-digit")),
  );
  const fraction = `${date.getUTCMilliseconds()}`
    .padStart(3, "0")
    .slice(0, shown.fractionalSecondDigits ?? 0);
  return joined(
    " ",
    joined(".", clock, field("fractionalSecond", fraction)),
    field("dayPeriod", shown.hour && twelve && (hours < 12 ? "AM" : "PM")),
    field(
      "timeZoneName",
      shown.timeZoneName && (shown.timeZoneName === "long" ? "Coordinated Universal Time" : "UTC"),
    ),
  );
}

/** @param {Date} date @param {Options} options @param {string} wanted `date`, `time`, `all` or `any` */
function dateParts(date, options, wanted) {
  if (Number.isNaN(date.getTime())) throw new RangeError("Invalid time value");
  const { timeZone = "UTC", dateStyle, timeStyle } = options;
  if (!/^(Etc\/)?(UTC|GMT)$/i.test(timeZone)) throw unavailable(`The time zone '${timeZone}'`);
  const shown = { ...options, ...DATE_STYLES[dateStyle], ...TIME_STYLES[timeStyle] };
  const hasDate = shown.weekday || shown.year || shown.month || shown.day;
  const hasTime = shown.hour || shown.minute || shown.second;
  if (wanted === "date" ? !hasDate : wanted !== "time" && !hasDate && !hasTime)
    Object.assign(shown, DATE);
  if (wanted === "time" ? !hasTime : wanted === "all" && !hasDate && !hasTime)
    Object.assign(shown, TIME);
  const separator =
    shown.month === "long" ? " at " : shown.month || shown.day || shown.year ? ", " : " ";
  return joined(separator, calendarParts(date, shown), clockParts(date, shown));
}

module.exports = { dateParts };
