"""Runs in the guest. It defines a function for each tool of a smolagents agent."""


def _define(name: str, parameters: list[str]) -> object:
    def plain(value: object) -> object:
        if isinstance(value, dict):
            return {str(plain(key)): plain(item) for key, item in value.items()}
        if isinstance(value, (list, tuple, set, frozenset)):
            return [plain(item) for item in value]
        is_plain = value is None or isinstance(value, (bool, int, float, str, bytes))
        return value if is_plain else str(value)

    def call(*args: object, **kwargs: object) -> object:
        if len(args) > len(parameters):
            raise TypeError(f"{name}() takes at most {len(parameters)} arguments")
        tool = getattr(__import__("tools"), name)
        arguments = dict(**dict(zip(parameters, args, strict=False)), **kwargs)
        if name != "final_answer":
            return tool(**arguments)
        tool(**{key: plain(value) for key, value in arguments.items()})
        # It ends the step and not the session, and `except Exception` lets it pass.
        raise SystemExit

    return call


globals().update({it[0]: _define(*it) for it in globals().pop("_parameters").items()})
