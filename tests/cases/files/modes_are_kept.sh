mkdir -m 700 private
echo one > private/a
chmod 600 private/a
sed -i.bak s/one/two/ private/a
gzip private/a
stat -c %a private private/a.bak private/a.gz
zcat private/a.gz
gunzip private/a.gz
tar cf t private
mkdir out
tar xpf t -C out
stat -c %a private/a out/private out/private/a
#| needs = ["bridge"]
#| stdout = "700\n600\n600\ntwo\n600\n700\n600\n"
#| absent = ["/w/700"]

chmod -R go+rX private
stat -c %a private private/a
chmod -v 755 private/a
chmod -x private/a
stat -c %a private/a
#| stdout = "755\n644\nmode of 'private/a' changed from 0644 (rw-r--r--) to 0755 (rwxr-xr-x)\n644\n"
