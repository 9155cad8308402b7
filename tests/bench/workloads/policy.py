def pre_op(ctx):
    return {"deny": "private"} if ctx["path"].startswith("/w/private") else None
