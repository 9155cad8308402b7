file = open("/w/f", "w")
file.write("flushed")
raise ValueError
#| exit = 1
#| files = { "/w/f" = "flushed" }
