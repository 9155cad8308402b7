mkdir a b
seq 30000 > a/f; seq 2 30001 > b/f; : > b/g
diff -r a b
printf 'x\ny' > a/f; printf 'x\ny\n' > b/f
diff -u a/f b/f | tail -n +3
#| stdout = "diff -r a/f b/f\n1d0\n< 1\n30000a30000\n> 30001\nOnly in b: g\n@@ -1,2 +1,2 @@\n x\n-y\n\\ No newline at end of file\n+y\n"
