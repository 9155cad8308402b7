let list = null;
for (let n = 0; n < 8_000_000; n++) list = { list, n };
//| limits = { memory_mib = 64 }
//| outcome = "out_of_memory"

async function main() {
  const kept = [];
  await null;
  for (let n = 0; n < 8_000_000; n++) kept.push([n, `${n}`]);
}
main();
//| limits = { memory_mib = 64 }
//| outcome = "out_of_memory"

console.log("next");
//| stdout = "next\n"
