def pre_op(ctx):
    if ctx.get("path", "").endswith("/.env"):
        return {"deny": "it holds secrets"}
    return None
