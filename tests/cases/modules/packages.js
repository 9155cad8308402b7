{ "name": "dual", "exports": { ".": { "import": "./es.mjs", "require": "./old.js" }, "./parts/*": "./src/*.js" }, "imports": { "#own": "./old.js" } }
//| save = "/w/node_modules/dual/package.json"

import own from "#own";
export default `es and ${own}`;
//| save = "/w/node_modules/dual/es.mjs"

module.exports = "old";
//| save = "/w/node_modules/dual/old.js"

module.exports = require("@scope/plain");
//| save = "/w/node_modules/dual/src/part.js"

{ "main": "lib/start", "type": "module" }
//| save = "/w/node_modules/@scope/plain/package.json"

console.log("a module by its package's type", typeof module);
//| save = "/w/node_modules/@scope/plain/lib/start.js"

console.log(require("dual"), Object.keys(require("dual/parts/part")));
try {
  require("dual/old.js");
} catch (error) {
  console.log(error.code);
}
import("dual").then((dual) => console.log(dual.default));
//| how = "file"
//| stdout = '''
//| a module by its package's type undefined
//| old []
//| ERR_PACKAGE_PATH_NOT_EXPORTED
//| es and old
//| '''
