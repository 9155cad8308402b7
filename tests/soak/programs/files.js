for (let n = 0; n < 200; n++) require("fs").writeFileSync(`/w/${n}`, "x");
