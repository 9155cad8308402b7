printf 'a 1\r\nb 2\r\n' > dos
tr -d '\r' < dos > unix
diff -q dos unix
split -l 1 dos part_; cat part_* | cmp - dos
nl dos | tr -dc '\r' | wc -c
#| stdout = "Files dos and unix differ\n2\n"
