// Uses the types as an application would. `programs.test.mjs` compiles and runs it.

import assert from "node:assert/strict";

import type { ToolSet } from "ai";
import { type Result, tool, Workspace } from "runpen";
import { aiTools } from "runpen/ai";
import { z } from "zod";

const shout = tool({
  inputSchema: z.object({ text: z.string() }),
  execute(args) {
    // @ts-expect-error: the schema has no such field
    assert.equal(args.other, undefined);
    return args.text.toUpperCase();
  },
});

let closed: Workspace;
{
  await using workspace = new Workspace({
    tools: {
      shout,
      add: ({ a, b }) => a + b,
      any: { inputSchema: { type: "object" }, execute() {} },
    },
    policy: { preOp: ({ path }) => (path === "/secret" ? { deny: "no" } : undefined) },
  });
  await using session = workspace.session();
  const result: Result = await session.eval("import tools; tools.shout(text='a')");
  assert.equal(result.value, "A");

  await session.writeFile("a", "text");
  const text: string = await session.readFile("a", "utf8");
  const bytes: Buffer = await session.readFile("a");
  assert.equal(bytes.toString(), text);
  for await (const event of workspace.stream("print(1, end='')")) {
    assert.equal(event.type === "result" ? event.result.stdout : event.text, "1");
  }
  const tools: ToolSet = await aiTools(workspace);
  const [definition] = await workspace.toolDefinitions("openai");
  assert.ok(definition.function.name in tools);
  // @ts-expect-error: the option is timeoutMs
  await assert.rejects(workspace.run("1", { timeout: 1 }));
  closed = workspace;
}
await assert.rejects(closed.run("1"), { code: "ERR_RUNPEN_CLOSED" });
console.log("ok");
