// `util.parseArgs`.
"use strict";

const { coded } = require("./errors");
const { process } = require("./process");

/** @param {string} code @param {string} message */
const refusal = (code, message) => coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);

/** @param {Options} [config] */
function parseArgs(config = {}) {
  const {
    args = process.argv.slice(2),
    options = {},
    strict = true,
    allowPositionals = !strict,
  } = config;
  const values = Object.create(null);
  const positionals = [];
  const rest = [...args];

  /** @param {string} name @param {string} spelled @param {string | undefined} value */
  function take(name, spelled, value) {
    const option = Object.hasOwn(options, name) ? options[name] : undefined;
    if (strict && !option) throw refusal("UNKNOWN_OPTION", `Unknown option '${spelled}'`);
    const usage = `${option?.short ? `-${option.short}, ` : ""}--${name}`;
    if (option?.type === "string" && value === undefined) {
      value = rest.shift();
      if (strict && value === undefined)
        throw refusal("INVALID_OPTION_VALUE", `Option '${usage} <value>' argument missing`);
      if (strict && /^-./.test(value))
        throw refusal("INVALID_OPTION_VALUE", `Option '${spelled}' argument is ambiguous.`);
    } else if (strict && option.type === "boolean" && value !== undefined) {
      throw refusal("INVALID_OPTION_VALUE", `Option '${usage}' does not take an argument`);
    }
    if (option?.multiple) (values[name] ??= []).push(value ?? true);
    else values[name] = value ?? true;
  }

  while (rest.length > 0) {
    const arg = rest.shift();
    if (arg === "--") {
      positionals.push(...rest.splice(0));
    } else if (arg.startsWith("--")) {
      const [, name, value] = /^--(.[^=]*)(?:=(.*))?$/s.exec(arg);
      take(name, `--${name}`, value);
    } else if (/^-./.test(arg)) {
      const name = Object.keys(options).find((key) => options[key].short === arg[1]) ?? arg[1];
      const attached = arg.slice(2) || undefined;
      const takesValue = options[name]?.type === "string";
      if (attached && !takesValue) rest.unshift(`-${attached}`);
      take(name, arg.slice(0, 2), takesValue ? attached : undefined);
    } else {
      positionals.push(arg);
    }
  }
  if (positionals.length > 0 && !allowPositionals) {
    const message = `Unexpected argument '${positionals[0]}'. This command does not take positional arguments`;
    throw refusal("UNEXPECTED_POSITIONAL", message);
  }
  for (const [name, option] of Object.entries(options)) {
    if (option.default !== undefined) values[name] ??= option.default;
  }
  return { values, positionals };
}

module.exports = { parseArgs };
