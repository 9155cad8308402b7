printf 'a\n-- old\nb\nc\n' > q
printf -- '--- q\n+++ q\n@@ -1,4 +1,3 @@\n-a\n--- old\n+A\n b\n c\n' | patch -p0
#| needs = ["bridge"]
#| stdout = "patching file q\n"
#| files = { "/w/q" = "A\nb\nc\n" }

printf 'A\nb\nc' > n
diff -u q n > p
patch -s q p
#| stdout = ""
#| files = { "/w/q" = "A\nb\nc" }

patch -sR -i p q
patch -sR -i p q
#| exit = 1
#| stderr_has = ["hunk 1 does not match"]
#| files = { "/w/q" = "A\nb\nc\n" }

printf -- '--- a/q\n+++ b/q\n@@ -5,3 +5,3 @@\n A\n-b\n+B\n c\n@@ -7,0 +8 @@\n+d\n' | patch -sp1
#| files = { "/w/q" = "A\nB\nc\nd\n" }

printf -- '--- q\n+++ q\n@@ -1,3 +1,3 @@\n-A\n+a\n' | patch
rm q
#| exit = 1
#| stderr_has = ["its header counts", "bash: stopped"]
#| files = { "/w/q" = "A\nB\nc\nd\n" }

patch -s q
#| stdin = "--- q\n+++ q\n@@ -3,2 +3,2 @@\n c\n-d\n+D\n"
#| files = { "/w/q" = "A\nB\nc\nD\n" }
