// An HTTP service that runs its tenants' code, with a workspace for each.
//
//   node service.mjs PORT FOLDER KEY=TENANT...
//   curl -H 'Authorization: Bearer KEY' -d '{"code": "6 * 7", "session": "chat"}' localhost:PORT

import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

import { Workspace } from "runpen";

const MAX_BODY_BYTES = 1 << 20;
const MAX_SESSIONS = 8;

const [port, folder, ...pairs] = process.argv.slice(2);
const tenantsByKey = new Map(pairs.map((pair) => pair.split("=")));
const workspaces = new Map();

/** A tenant's guests see its folder and no other, and its tools know whom they serve. */
function workspaceOf(tenant) {
  if (!workspaces.has(tenant)) {
    const path = join(folder, tenant);
    mkdirSync(path, { recursive: true });
    const workspace = new Workspace({
      mounts: { "/files": { path, mode: "rw" } },
      tools: { whoami: { description: "The tenant's name.", execute: () => tenant } },
      timeoutMs: 10_000,
      memory: "128MiB",
      limits: { diskGrowth: "64MiB" },
    });
    workspaces.set(tenant, { workspace, sessions: new Map() });
  }
  return workspaces.get(tenant);
}

/** Sessions hold memory, so a tenant's least recently used one makes way for a new one. */
async function sessionOf({ workspace, sessions }, name) {
  const session = sessions.get(name) ?? workspace.session(name);
  sessions.delete(name);
  sessions.set(name, session);
  if (sessions.size > MAX_SESSIONS) {
    const [oldest] = sessions.values();
    sessions.delete(oldest.name);
    await oldest.close();
  }
  return session;
}

async function handle(request, signal) {
  const tenant = tenantsByKey.get(request.headers.authorization?.replace(/^Bearer /, ""));
  if (!tenant) return [401, { error: "the key is unknown" }];
  if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES)) {
    return [413, { error: `Content-Length must be at most ${MAX_BODY_BYTES}` }];
  }
  const { code, language, session } = await json(request);
  const own = workspaceOf(tenant);
  const scope = session === undefined ? own.workspace : await sessionOf(own, session);
  const { ok, outcome, stdout, text } = await scope.eval(code, { language, signal });
  return [200, { ok, outcome, stdout, text }];
}

const server = createServer(async (request, response) => {
  // A client that hangs up stops its guest.
  const hungUp = new AbortController();
  response.on("close", () => hungUp.abort());
  const [status, body] = await handle(request, hungUp.signal).catch((error) => {
    if (error instanceof TypeError || error instanceof SyntaxError) {
      return [400, { error: error.message }];
    }
    if (!hungUp.signal.aborted) console.error(error);
    return [500, { error: "the call could not be made" }];
  });
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(port), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
