echo h > f
seq 3 | { cat f; wc -l; }
seq 3 | ( grep -c h f; sleep 0; seq 1; sort -r )
seq 2 | for n in 1; do name=$(cat f); sed "s/^/$name/"; done
seq 2 |
  if true; then false; cat f; tac; fi
seq 2 | { cat; wc -l < f; echo "cat | { cat"; }
yes | { grep -m 1 y; }
#| stdout = "h\n3\n1\n1\n3\n2\n1\nh1\nh2\nh\n2\n1\n1\n2\n1\ncat | { cat\ny\n"
