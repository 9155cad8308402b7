mkdir -p d/e; echo kept | tee f > d/e/g; tar cf /tmp/t.tar f; cd d
fails() { "$@" > /tmp/out 2> /dev/null && echo "succeeded: $*"; cat /tmp/out; }
rm -rf "$unset"; echo "rm $?"
fails rm -r ""
fails rmdir ""
fails mv ../f ""
fails mv "" /tmp/moved
fails cp ../f ""
fails cp -r "" /tmp/copied
fails cp --target-directory= ../f
fails ln -s ../f ""
fails install ../f ""
fails mkdir -p ""
fails touch ""
fails chmod 0 ""
fails ls ""
fails du ""
fails stat ""
fails realpath ""
fails readlink -f ""
fails find "" -delete
fails find "" -type f -exec rm {} +
fails grep -r kept ""
fails grep -re kept ""
fails diff -r "" e
fails tar xf /tmp/t.tar -C ""
fails tar cf /tmp/u.tar ""
fails env -C "" rm -r e
fails test -e ""
fails [ -d "" ]
fails [ . -ef "" ]
[[ -d $unset ]] || [[ -n x && -e "$unset$unset" ]] || [[ -w $(true) ]] || [[ ! ! -r '' ]] || echo none
printf '\0' | xargs -0 rm -rf
sh -c 'rm -rf "$1"' _ ""
awk 'BEGIN { system("rm -rf \"\"") }'
find . -maxdepth 0 -print -exec rm -rf "" \;
find . | sort
#| stdout = "rm 0\nnone\n.\n.\n./e\n./e/g\n"
#| files = { "/w/f" = "kept\n", "/w/d/e/g" = "kept\n" }

grep -c "" f; grep -rc -e "" d; find d -name "" | wc -l; [ a -a "" ] || echo and
here=d; [[ -d $here && ! -f "$here" && -f $(echo "$here"/e/g) ]] && echo found
#| stdout = "1\nd/e/g:1\n0\nand\nfound\n"

cd "$unset" && rm -r d
#| needs = ["bridge"]
#| exit = 1
#| stdout = ""
#| stderr_has = ["cd: "]
#| files = { "/w/d/e/g" = "kept\n" }
