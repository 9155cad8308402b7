echo kept | tee edited copied > redirected
head -c 60000 /dev/zero | tr '\0' x > big
sed -i "s/kept/$(cat big)/" edited || echo refused
cp big copied || echo refused
echo "$(cat big)" > redirected || echo refused
tr -d x < redirected | grep -vx kept | wc -c
ls -A
#| needs = ["bridge"]
#| limits = { held_bytes = 100_000, disk_growth = 100_000 }
#| stdout = "refused\nrefused\nrefused\n0\nbig\ncopied\nedited\nredirected\n"
#| stderr_has = ["sed: couldn't edit"]
#| files = { "/w/edited" = "kept\n", "/w/copied" = "kept\n" }
