echo 'echo "$1 ${kept-}"' > /tmp/script
kept=1
bash /tmp/script child
. /tmp/script sourced
sh -c 'exit 4' || echo $?
#| stdout = "child \nsourced 1\n4\n"
