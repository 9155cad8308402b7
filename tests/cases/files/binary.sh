printf 'caf\351\0\377\n' > raw
cat < raw | tee copy | cat >> again
cmp raw copy && cmp raw again && od -An -tx1 raw
#| stdout = " 63 61 66 e9 00 ff 0a\n"
