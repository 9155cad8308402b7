mkdir src
echo A > a
echo X > src/x
ln -s a link
for line in 'ln -sf a .' 'ln -sf a a' 'ln -sf src/x src' 'ln -sf link a' 'mv link a'; do
  $line 2> /dev/null || echo refused
done
ln -sr a src/up
ln -sf src/x link
readlink src/up link
#| needs = ["bridge"]
#| stdout = "refused\nrefused\nrefused\nrefused\nrefused\n../a\nsrc/x\n"
#| files = { "/w/a" = "A\n", "/w/src/x" = "X\n" }

sed -i --follow-symlinks s/X/Y/ link
readlink link
touch -d 2001-01-01 a
old=a
[[ src/x -nt $old && "$old" -ot link && ! a -nt link ]] && echo times
[ link -ef src/x ] && [[ src/up -ef a ]] && ! test a -ef link && echo same
#| stdout = "src/x\ntimes\nsame\n"
#| files = { "/w/src/x" = "Y\n" }
