console.log(Object.getOwnPropertyNames(globalThis).filter((name) => /runpen|native|^Deno|^__[^df]/.test(name)));
console.log(typeof native, typeof job, typeof loop);
//| stdout = "[]\nundefined undefined undefined\n"
