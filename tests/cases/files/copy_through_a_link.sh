mkdir d; echo 3 > d/c
ln -s d link; cp -r link/ f; test -L f && echo link
echo f/*
#| stdout = "f/c\n"
