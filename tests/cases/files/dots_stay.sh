mkdir -p d/e/empty; echo kept > d/e/f; cd d/e
for dots in . .. ./ ../ empty/. empty/.. "$PWD/."; do
  rm -rf "$dots" 2> /dev/null && echo "removed $dots"
  rmdir "$dots" 2> /dev/null && echo "removed $dots"
  mv "$dots" /tmp/moved 2> /dev/null && echo "moved $dots"
done
rm -rf absent/../f
awk 'BEGIN { system("rm -rf . 2> /dev/null") }'
mkdir gone; find gone/. -delete 2> /dev/null; rmdir gone
ls
touch other; rm -rfv . other
#| exit = 1
#| stdout = "empty\nf\nremoved 'other'\n"
#| stderr_has = ["refusing to remove '.' or '..'"]

rm -rf "$unset/"
#| needs = ["bridge"]
#| exit = 1
#| stdout = ""
#| stderr_has = ["dangerous"]
#| files = { "/w/d/e/f" = "kept\n" }
