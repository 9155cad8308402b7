log = open("/w/log", "w")
log.write("one ")
#| how = "session"
#| files = { "/w/log" = "one " }

log.write("two")
#| close_session = true
#| files = { "/w/log" = "one two" }
