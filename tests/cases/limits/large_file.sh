for i in 1 2 3 4 5; do head -c 1M /dev/zero >> /w/big; done
wc -l /w/big
#| needs = ["bridge"]
#| limits = { memory_mib = 16 }
#| exit = 1
#| stderr_has = ["4 MiB", "Limits::memory"]
