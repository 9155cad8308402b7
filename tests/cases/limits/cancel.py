print("ready")
while True:
    pass
#| when_ready = "cancel"
#| outcome = "cancelled"
#| stdout = "ready\n"
