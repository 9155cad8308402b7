set -e
test ! -e /tmp/seen
echo yes > /tmp/seen
printf %s "$N" > /w/note
note=$(cat /w/note)
twice=$(tools double "{\"n\": $N}")
echo "$note $twice"
