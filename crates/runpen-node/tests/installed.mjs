// What `cargo xtask dist` runs where it has installed the tarball, and nothing else.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";

import { Workspace } from "runpen";

assert.equal(createRequire(import.meta.url)("runpen").Workspace, Workspace);
for (const name of ["index.d.ts", "ai.js", "ai.d.ts", "LICENSE-MIT", "THIRD-PARTY-NOTICES.txt"]) {
  assert.ok(existsSync(`node_modules/runpen/${name}`), name);
}

const programs = {
  python: "import tools; print(tools.answer())",
  javascript: "tools.answer().then((n) => console.log(`${n}`))",
  bash: "tools answer",
};
for (const engines of [[], ["subprocess"]]) {
  const workspace = new Workspace({ engines, tools: { answer: () => 42 } });
  for (const [language, code] of Object.entries(programs)) {
    const result = await workspace.run(code, { language });
    assert.equal(result.stdout, "42\n", result.text);
  }
  await workspace.close();
}
