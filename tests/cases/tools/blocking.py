import tools

print(tools.add(a=1, b=2), tools.ping(), tools.get_user(id=7), tools.delete(), tools.class_())
#| stdout = "3 pong {'id': 7, 'name': 'Ada'} deleted classy\n"
