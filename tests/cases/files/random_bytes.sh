# So many random bytes all but surely spell U+FFFD somewhere, which is no sign of damage.
for i in 1 2 3 4; do head -c 20000000 /dev/urandom > random; done; stat -c %s random
#| needs = ["bridge"]
#| stdout = "20000000\n"
