// One CommonJS copy serves `import` too, so a process never has two of each class.
"use strict";

const { tool } = require("./lib/tools.js");
const { Session, Workspace } = require("./lib/workspace.js");

module.exports = { Session, Workspace, tool };
