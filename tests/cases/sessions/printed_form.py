{1}
#| how = "session"
#| value = '"{1}"'

{1: "a"}
#| value = "\"{1: 'a'}\""
