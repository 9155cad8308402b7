kept
//| save = "/w/other"

const fs = require("fs");
for (const name of ["big", "other"]) {
  try {
    fs.appendFileSync(name, "x".repeat(200_000));
  } catch (error) {
    console.log(error.errno < 0);
  }
}
//| needs = ["bridge"]
//| limits = { held_bytes = 100_000, disk_growth = 100_000 }
//| stdout = "true\ntrue\n"
//| stderr_has = ["raise it with Limits::"]
//| files = { "/w/other" = "kept\n" }
