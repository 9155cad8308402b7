for (let n = 0; n < 5; n++) console.log(await tools.add({ a: n, b: 0 }));
//| limits = { tool_calls = 2 }
//| stdout = "0\n1\n"
//| exit = 1
//| stderr_has = ["Limits::tool_calls"]
