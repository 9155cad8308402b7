await import("./late.mjs").then(() => "found", () => require("fs").existsSync("late.mjs"))
//| how = "session"
//| value = "false"

export default "here";
//| save = "/w/late.mjs"

[require("fs").existsSync("late.mjs"), (await import("./late.mjs")).default]
//| value = '[true, "here"]'
