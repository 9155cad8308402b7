// The application's functions as tools, with a JSON Schema or a Standard Schema.
"use strict";

const check = require("./check.js");

/**
 * @typedef {import("../index.js").StandardSchema} StandardSchema
 * @typedef {import("../index.js").ToolContext} ToolContext
 *
 * @typedef {object} CheckedTool
 * @property {object} definition what the native module is told
 * @property {(args: any, context: ToolContext) => unknown} execute
 */

/**
 * @param {any} schema
 * @returns {schema is StandardSchema}
 */
function isStandard(schema) {
  return typeof schema?.["~standard"]?.validate === "function";
}

/** @type {check.Check} */
function schema(given, name) {
  if (isStandard(given)) return given;
  // The AI SDK's `jsonSchema()` wraps one. Taken for a schema itself, it would allow anything.
  return check.object(given?.[Symbol.for("vercel.ai.schema")] ? given.jsonSchema : given, name);
}

const toolFields = check.fields({
  description: check.string,
  inputSchema: schema,
  outputSchema: schema,
  execute: check.callable,
});

/**
 * @param {unknown} given
 * @param {string} name
 * @returns {CheckedTool}
 */
function checkTool(given, name) {
  const checked = toolFields(typeof given === "function" ? { execute: given } : given, name);
  const { description = "", inputSchema, outputSchema } = checked;
  const execute = check.callable(checked.execute, `${name}.execute`).bind(given);
  const checksItself = isStandard(inputSchema);
  return {
    definition: {
      description,
      inputSchema: jsonSchema(inputSchema, "input") ?? { type: "object" },
      outputSchema: jsonSchema(outputSchema, "output"),
      checksItself,
    },
    execute: checksItself
      ? async (args, context) => execute(await validate(inputSchema, args), context)
      : execute,
  };
}

/**
 * `undefined` for a Standard Schema that cannot describe itself.
 *
 * @param {object | undefined} schema
 * @param {"input" | "output"} side
 */
function jsonSchema(schema, side) {
  if (!isStandard(schema)) return schema;
  // Without this option, zod refuses a whole schema for one BigInt or Date in it.
  const options = { target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } };
  try {
    return schema["~standard"].jsonSchema?.[side](options);
  } catch {
    // It still checks the arguments. Only the stub is the poorer.
    return undefined;
  }
}

/**
 * @param {StandardSchema} schema
 * @param {unknown} args
 */
async function validate(schema, args) {
  const result = await schema["~standard"].validate(args);
  if (!result.issues) return result.value;
  const reasons = result.issues.map(({ path = [], message }) => {
    const keys = path.map((part) => String(typeof part === "object" ? part.key : part));
    return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
  });
  throw new TypeError(`invalid arguments: ${reasons.join("; ")}`);
}

/** @type {typeof import("../index.js").tool} */
function tool(definition) {
  return definition;
}

module.exports = { checkTool, tool };
