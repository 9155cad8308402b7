for opening, closing in ("[]", "()", ("abs(", ")"), ("{1: ", "}")):
    eval(opening * 150 + "1" + closing * 150)
try:
    eval("[" * 201 + "]" * 201)
except SyntaxError as error:
    print(error.msg)
#| stdout = "too many nested parentheses\n"
