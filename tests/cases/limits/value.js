"x".repeat(2000)
//| how = "eval"
//| limits = { value_bytes = 1000 }
//| error = "limit"
//| stderr_has = ["Limits::value_bytes"]

let wide = [];
for (let i = 0; i < 100; i++) wide = [wide, wide];
wide
//| limits = { value_bytes = 100_000 }
//| error = "limit"
//| stderr_has = ["Limits::value_bytes"]

let deep = [];
for (let i = 0; i < 210; i++) deep = [deep];
deep
//| error = "limit"
//| stderr_has = ["200", "Limits::value_depth"]
