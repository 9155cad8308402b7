export const value = 1;

export function fail() {
  throw new Error("from the library");
}
//| save = "/w/lib (é).mjs"

import { fail } from "./lib (é).mjs";

fail();
//| how = "file"
//| exit = 1
//| stderr_has = [".mjs:4\n  throw new Error(\"from the library\");", "main.js:3:"]
//| stderr_lacks = ["runpen"]
