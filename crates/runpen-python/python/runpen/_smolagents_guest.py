"""Runs in the guest. It defines a function for each tool of a smolagents agent."""


def _define(name: str, parameters: list[str]) -> object:
    def call(*args: object, **kwargs: object) -> object:
        if len(args) > len(parameters):
            raise TypeError(f"{name}() takes at most {len(parameters)} arguments")
        tool = getattr(__import__("tools"), name)
        value = tool(**dict(zip(parameters, args, strict=False)), **kwargs)
        if name == "final_answer":
            # It ends the step and not the session, and `except Exception` lets it pass.
            raise SystemExit
        return value

    return call


globals().update({it[0]: _define(*it) for it in globals().pop("_parameters").items()})
