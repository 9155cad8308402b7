NAME = "beside the script"
#| save = "/w/helper.py"

NAME = "mine"
#| save = "/w/statistics.py"

import statistics

import helper

print(helper.NAME, statistics.NAME)
#| how = "file"
#| cwd = "/ro"
#| stdout = "beside the script mine\n"
#| absent = ["/w/__pycache__"]

import helper

print(helper.__name__)
#| how = "code"
#| stdout = "helper\n"
