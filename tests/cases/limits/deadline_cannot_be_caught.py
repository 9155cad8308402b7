while True:
    try:
        while True:
            pass
    except BaseException:
        pass
#| how = "session"
#| limits = { timeout_ms = 300 }
#| outcome = "timed_out"

1 + 1
#| value = "2"
