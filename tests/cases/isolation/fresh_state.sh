export LEFT=1
left() { :; }
cd /ro
echo x > /tmp/left
#| exit = 0

echo "${LEFT-unset} $PWD"
type left >/dev/null 2>&1 || [ -e /tmp/left ] || echo clean
#| stdout = "unset /w\nclean\n"
