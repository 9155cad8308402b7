mkdir -p a/b
cp /ro/hello.txt 'a/b/x é'
echo more >> 'a/b/x é'
ln -s 'a/b/x é' link
[ -L link ] && cat link
mv a /other/inner/moved
rm link
find /other/inner -type f
#| stdout = "hello\nmore\n/other/inner/moved/b/x é\n"
#| absent = ["/w/a", "/w/link"]
