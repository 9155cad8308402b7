// Removes the globals that deno_core and its back end add. Programs are written for Node, and
// packages that find `Deno` take it for the whole of Deno.
"use strict";

for (const name of Object.getOwnPropertyNames(globalThis)) {
  if (/^(Deno|Temporal|ShadowRealm|WebAssembly|gc|__.*)$/.test(name))
    Reflect.deleteProperty(globalThis, name);
}
