echo $((1 + 1))
echo oops >&2
#| stdout = "2\n"
#| stderr = "oops\n"
