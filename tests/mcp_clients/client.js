// Calls `runpen mcp` from the official TypeScript client, over stdio and over HTTP.
"use strict";

const assert = require("node:assert/strict");
const process = require("node:process");
const { URL } = require("node:url");
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [command, url, token] = process.argv.slice(2);

function overHttp(bearer) {
  const requestInit = { headers: { Authorization: `Bearer ${bearer}` } };
  return new StreamableHTTPClientTransport(new URL(url), { requestInit });
}

async function connect(transport) {
  const client = new Client({ name: "test", version: "0" });
  await client.connect(transport);
  return client;
}

async function main() {
  await assert.rejects(connect(overHttp("wrong")));
  for (const transport of [new StdioClientTransport({ command, args: ["mcp"] }), overHttp(token)]) {
    const client = await connect(transport);
    assert.equal((await client.listTools()).tools[0].name, "run_code");
    const messages = [];
    const code = "console.log('early'); await new Promise((go) => setTimeout(go, 300)); n * 7";
    const result = await client.callTool(
      { name: "run_code", arguments: { code, inputs: { n: 6 } } },
      { onprogress: ({ message }) => messages.push(message) },
    );
    assert.deepEqual([result.structuredContent.value, messages], [42, ["early\n"]]);
    await client.close();
  }
}

main();
