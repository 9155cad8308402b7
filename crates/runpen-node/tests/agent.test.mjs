import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { aiTools } from "runpen/ai";
import { z } from "zod";

import { folder, open, SPIN, valueOf } from "./support.mjs";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const DRAW = `import base64\nwith open('/tmp/a.png', 'wb') as f: f.write(base64.b64decode('${PNG}'))`;

/** A model that calls `run_code` with each of these, and then says "done". */
function scripted(...calls) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const step = (part, unified) => ({
    content: [part],
    finishReason: { unified },
    usage,
    warnings: [],
  });
  const steps = calls.map((input, index) => {
    const call = { toolCallId: `${index}`, toolName: "run_code", input: JSON.stringify(input) };
    return step({ type: "tool-call", ...call }, "tool-calls");
  });
  steps.push(step({ type: "text", text: "done" }, "stop"));
  return new MockLanguageModelV4({ doGenerate: async () => steps.shift() });
}

test("the definitions come in each API's form", async (t) => {
  const workspace = open(t, { mounts: { "/w": { path: folder(t), mode: "overlay" } } });
  const [{ name, description, inputSchema }, second] = await workspace.toolDefinitions();
  assert.deepEqual([name, second.name], ["run_code", "show_changes"]);
  const first = async (format) => (await workspace.toolDefinitions(format))[0];
  const named = { name, description, parameters: inputSchema };
  assert.deepEqual(await first("anthropic"), { name, description, input_schema: inputSchema });
  assert.deepEqual(await first("openai"), { type: "function", function: named });
  assert.deepEqual(await first("openai-responses"), { type: "function", ...named, strict: false });
  assert.match(await workspace.instructions(), /run_code/);
});

test("a model's mistakes are replies", async (t) => {
  const workspace = open(t);
  assert.equal((await workspace.callTool("run_code", '{"code": "6 * 7"}')).text, "value: 42");
  for (const [name, args, reason] of [
    ["run_code", '{"code": ', /invalid arguments/],
    ["run_code", { source: "1" }, /source/],
    ["launch", {}, /no tool named/],
  ]) {
    const reply = await workspace.callTool(name, args);
    assert.ok(reply.isError);
    assert.match(reply.text, reason);
  }
});

test("a model's sessions last, and are apart from the application's", async (t) => {
  const workspace = open(t);
  await valueOf(workspace.session("chat"), "x = 'ours'");
  await workspace.callTool("run_code", { code: "x = 42", session: "chat" });
  const reply = await workspace.callTool("run_code", { code: "x", session: "chat" });
  assert.equal(reply.text, "value: 42");
  assert.equal(await valueOf(workspace.session("chat"), "x"), "ours");
});

test("a result has the images that the call wrote", async (t) => {
  const image = { path: "/tmp/a.png", mimeType: "image/png", data: Buffer.from(PNG, "base64") };
  assert.deepEqual((await open(t).run(DRAW)).images, [image]);
});

test("the AI SDK shows a model the values, errors and images of its code", async (t) => {
  const workspace = open(t, { tools: { whoami: (_, { data }) => data } });
  const model = scripted(
    { code: "import tools; tools.whoami() + mark", inputs: { mark: "!" } },
    { code: "1 / 0" },
    { code: DRAW },
  );
  const tools = await aiTools(workspace, { data: "ada" });
  const result = await generateText({ model, tools, prompt: "Go.", stopWhen: stepCountIs(5) });
  assert.equal(result.text, "done");

  const { prompt, tools: offered } = model.doGenerateCalls.at(-1);
  assert.deepEqual(offered[0].inputSchema, (await workspace.toolDefinitions())[0].inputSchema);
  const shown = prompt
    .filter(({ role }) => role === "tool")
    .map(({ content }) => content[0].output);
  assert.deepEqual(shown[0], { type: "text", value: 'value: "ada!"' });
  assert.equal(shown[1].type, "error-text");
  assert.match(shown[1].value, /ZeroDivisionError/);
  assert.deepEqual([shown[2].value[1].mediaType, shown[2].value[1].data.data], ["image/png", PNG]);
});

test("the AI SDK's signal stops the guest", async (t) => {
  const controller = new AbortController();
  const workspace = open(t, { timeoutMs: 600_000 });
  const tools = await aiTools(workspace, { onOutput: () => controller.abort() });
  const model = scripted({ code: SPIN.python });
  const options = { model, tools, prompt: "Go.", stopWhen: stepCountIs(5) };
  await assert.rejects(generateText({ ...options, abortSignal: controller.signal }), {
    name: "AbortError",
  });
});

test("tools that were written for the AI SDK serve guests, with their schemas", async (t) => {
  const schemas = [z.object({ n: z.number() }), jsonSchema({ type: "object", required: ["n"] })];
  for (const inputSchema of schemas) {
    const workspace = open(t, { tools: { echo: tool({ inputSchema, execute: ({ n }) => n }) } });
    assert.equal(await valueOf(workspace, "import tools; tools.echo(n=2)"), 2);
    assert.match((await workspace.eval("import tools; tools.echo()")).error, /invalid arguments/);
  }
});
