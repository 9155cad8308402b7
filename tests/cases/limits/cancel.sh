echo ready
while :; do :; done
#| when_ready = "cancel"
#| outcome = "cancelled"
