tools add '{"a": 1, "b": 2}'
tools get_user '{"id": 7}'
tools echo '{"data": {"$bytes": "AP8="}, "big": 1180591620717411303425}'
tools get_user '{"id": 9007199254740993}'
tools fail '{"message": "no luck"}' || echo "failed with $?"
#| stdout = """
#| 3
#| {"id":7,"name":"Ada"}
#| {"data":{"$bytes":"AP8="},"big":{"$int":"1180591620717411303425"}}
#| {"id":9007199254740993,"name":"Ada"}
#| failed with 1
#| """
#| stderr_has = ["no luck"]
