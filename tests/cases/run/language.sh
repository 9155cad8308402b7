declare -A ages=([ada]=36)
names=(a "b c")
shout() { local text=${1^^}; echo "${text/B/-}"; }
for name in "${names[@]}"; do shout "$name"; done
case ${ages[ada]} in 3?) echo thirties ;; esac
[[ abc =~ ^a(.) ]] && echo "${BASH_REMATCH[1]}" {1..3}
cat <<END
$(echo sub) $((2 ** 10))
END
trap 'echo bye' EXIT
#| stdout = "A\n- C\nthirties\nb 1 2 3\nsub 1024\nbye\n"
