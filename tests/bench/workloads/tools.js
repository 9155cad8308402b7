let total;
for (let i = 0; i < 500; i++) total = await tools.add({ a: i, b: 1 });
console.log(total);
