sort <(echo b; echo a)
comm -12 <(seq 3) <(seq 3 5)
diff <(echo a) <(echo a) && echo same
#| stdout = "a\nb\n3\nsame\n"
