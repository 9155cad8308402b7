// A workspace's tools for Vercel's AI SDK.
"use strict";

/** @typedef {import("./ai.js").ToolOutput} ToolOutput */

/** @type {typeof import("./ai.js").aiTools} */
async function aiTools(workspace, options = {}) {
  const { jsonSchema, tool } = await import("ai");
  const definitions = await workspace.toolDefinitions();
  const tools = definitions.map(({ name, description, inputSchema }) => [
    name,
    tool({
      description,
      inputSchema: jsonSchema(inputSchema),
      async execute(args, { abortSignal }) {
        const control = { ...options, signal: abortSignal };
        const { text, isError, images } = await workspace.callTool(name, args, control);
        // In base64, since the SDK stores and sends a tool's output as JSON.
        const encoded = images.map((image) => ({
          mediaType: image.mimeType,
          data: image.data.toString("base64"),
        }));
        return { text, isError, images: encoded };
      },
      toModelOutput({ output: { text, isError, images } }) {
        if (images.length === 0) return { type: isError ? "error-text" : "text", value: text };
        return { type: "content", value: [{ type: "text", text }, ...images.map(filePart)] };
      },
    }),
  ]);
  return Object.fromEntries(tools);
}

/** @param {ToolOutput["images"][number]} image */
function filePart({ mediaType, data }) {
  return /** @type {const} */ ({ type: "file", mediaType, data: { type: "data", data } });
}

module.exports = { aiTools };
