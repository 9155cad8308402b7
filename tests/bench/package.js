// runpen's Node package as a contender of `peers.js`, so that it is called as its peers are.
"use strict";

const { Workspace } = require("runpen");

/** Returns what does one run on `engine`, and gives what that printed. */
module.exports = async function contender(engine, how, code) {
  const tools = how === "Tools" ? { add: ({ a, b }) => a + b } : {};
  const workspace = new Workspace({ engines: [engine], language: "javascript", tools });
  const printed = (result) => {
    if (!result.ok) throw new Error(result.text);
    return result.stdout;
  };
  if (how !== "Step") return async () => printed(await workspace.run(code));
  const session = workspace.session();
  printed(await session.eval("let x = 0"));
  return async () => printed(await session.eval(code));
};
