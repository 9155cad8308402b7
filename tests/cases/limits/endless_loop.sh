printf a
while :; do :; done
#| limits = { timeout_ms = 1000 }
#| outcome = "timed_out"
#| stdout = "a"

sleep 99 & sleep 99
#| limits = { timeout_ms = 300 }
#| outcome = "timed_out"

awk 'BEGIN { while (1) ; }'
#| limits = { timeout_ms = 300 }
#| outcome = "timed_out"
