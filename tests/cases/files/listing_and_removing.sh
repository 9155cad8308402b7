mkdir d; touch d/.hidden d/a d/b
ls -a d; ls -A d; ls -la d | wc -l
#| env = { LC_ALL = "C" }
#| stdout = ".\n..\n.hidden\na\nb\n.hidden\na\nb\n6\n"

echo four > d/b
ls -l d | tail -n +2 | awk '{ print $5, $9 }'; ls -l d/b | wc -l; ls -ld d | wc -l
#| stdout = "0 a\n5 b\n1\n1\n"

printf 'n\ny\n' | rm -i d/a d/b
rm -i d/a < /dev/null
ls d; rm -if d/a; ls d
#| stdout = "a\n"
#| stderr_has = ["rm: remove", "d/b"]

printf 'a\r\nb\r\n' | fmt
#| stdout = "a\r b\r\n"
