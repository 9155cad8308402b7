umask 022; : > plain; chmod 666 plain
(umask 077; echo > secret; mkdir private; cp plain copy)
echo > after
sh -c 'umask 027; touch child'; echo > later
umask 077; sh -c 'echo > inherited'; sed -i p plain
stat -c '%a %n' secret private copy after child later inherited plain
#| stdout = "600 secret\n700 private\n600 copy\n644 after\n640 child\n644 later\n600 inherited\n666 plain\n"

umask 077
#| how = "session"
#| stdout = ""

(umask 022)

echo > kept; stat -c %a kept
#| stdout = "600\n"
