// The same package and types, from CommonJS.

import { Workspace } from "runpen";
import { aiTools } from "runpen/ai";

async function main() {
  await using workspace = new Workspace();
  const [name] = Object.keys(await aiTools(workspace));
  const reply = await workspace.callTool(name, { code: "'ok'" });
  console.log(JSON.parse(reply.text.replace("value: ", "")));
}

main();
