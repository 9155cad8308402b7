mkdir d e
echo 1 > a; echo 2 > b; echo 3 > d/c
mv -n a b 2> /dev/null; cp -i a b < /dev/null 2> /dev/null; cat b
cp -b a b; cat b b~
cp -t e a b; mv -t e b~; cp -rT d e
echo e/*
#| stdout = "2\n1\n2\ne/a e/b e/b~ e/c\n"
