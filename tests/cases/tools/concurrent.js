await Promise.all(Array.from({ length: 5 }, () => tools.meet({ count: 5 })))
//| how = "eval"
//| value = "[true, true, true, true, true]"

Math.max(...(await Promise.all(Array.from({ length: 30 }, () => tools.sleep({ ms: 5 }))))) <= 4
//| limits = { tool_calls_in_flight = 4 }
//| value = "true"

const timer = new Promise((resolve) => setTimeout(resolve, 5, "timer"));
console.log(await Promise.race([tools.sleep({ ms: 60_000 }), timer]));
process.exit(0);
//| how = "code"
//| stdout = "timer\n"
