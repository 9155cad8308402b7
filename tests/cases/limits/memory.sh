text=x
for i in $(seq 29); do text=$text$text; done
#| limits = { memory_mib = 64 }
#| outcome = "out_of_memory"

echo next
#| stdout = "next\n"
