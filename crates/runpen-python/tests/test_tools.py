import asyncio
import contextvars
import dataclasses
import datetime
import enum
import functools
import os
import sys
import threading
import time
from decimal import Decimal
from typing import Annotated, Generic, Literal, TypedDict, TypeVar

import pydantic
import pytest
from support import ROOT, descendants, eventually, is_running

import runpen


class Role(enum.Enum):
    ADMIN = "admin"


@dataclasses.dataclass
class User:
    name: str
    role: Role = Role.ADMIN
    boss: "User | None" = None


class Page(TypedDict):
    size: int


class Order(pydantic.BaseModel):
    count: int = pydantic.Field(gt=0)
    user: User


def get_user(id: int, detail: Literal["short", "long"] = "short") -> User:
    """Looks a user up.

    Args:
        id: The number
            on the badge.
    """
    if id != 1:
        raise KeyError(id)
    return User("Ada")


def call(tool, arguments="", **options):
    """The value of a guest's call of `tool`, or else the message of its ToolError."""
    code = f"""
import tools
try:
    value = tools.f({arguments})
except tools.ToolError as error:
    value = str(error)
value"""
    result = runpen.Workspace(tools=[runpen.Tool(tool, name="f")]).eval(code, **options)
    assert result.ok, result
    return result.value


@pytest.mark.parametrize("engines", [[], ["subprocess"]])
def test_every_language_calls_a_function(engines):
    workspace = runpen.Workspace(tools=[get_user], engines=engines)
    ada = {"name": "Ada", "role": "admin", "boss": None}
    assert workspace.eval("import tools; tools.get_user(id=1)").value == ada
    assert workspace.eval("await tools.get_user({id: 1})", language="js").value == ada
    assert '"Ada"' in workspace.run("tools get_user '{\"id\": 1}'", language="bash").stdout


def test_stubs_come_from_hints_and_docstrings():
    workspace = runpen.Workspace(tools=[get_user])
    stubs = workspace.tool_stubs()
    for part in ("id: int", "-> User", "Looks a user up.", "The number on the badge."):
        assert part in stubs, stubs
    assert "id: number" in workspace.tool_stubs("typescript")


@pytest.mark.parametrize(
    "docstring",
    ["Adds.\n\n:param int a: The first.", "Adds.\n\nParameters\n---\na : int\n    The first."],
)
def test_other_styles_of_docstring(docstring):
    def add(a: int): ...

    add.__doc__ = docstring
    tool = runpen.Tool(add)
    assert tool.description == "Adds."
    assert tool.input_schema["properties"]["a"] == {"type": "integer", "description": "The first."}


@pytest.mark.parametrize(
    ("hint", "given", "expected"),
    [
        (float, "1", 1.0),
        (bytes, "b'\\xff'", b"\xff"),
        (Decimal, "0.1", Decimal("0.1")),
        (datetime.date | None, "'2024-02-29'", datetime.date(2024, 2, 29)),
        (tuple[int, Role], "[1, 'admin']", (1, Role.ADMIN)),
        (dict[str, set[int]], "{'a': [1]}", {"a": {1}}),
        (Page | User, "{'name': 'B', 'boss': {'name': 'A'}}", User("B", boss=User("A"))),
        (list[Page], "[{'size': 1}]", [{"size": 1}]),
        (Order, "{'count': 1, 'user': {'name': 'A'}}", Order(count=1, user=User("A"))),
        (Annotated[int, pydantic.Field(gt=0)], "2**70", 2**70),
    ],
)
def test_arguments_arrive_as_their_hints_say(hint, given, expected):
    def take(x: hint, /):
        return repr(x)

    assert call(take, f"x={given}") == repr(expected)


def test_a_failure_is_a_tool_error():
    def refuse(day: datetime.date):
        raise runpen.ToolError("closed")

    assert call(get_user, "id=2") == "KeyError: 2"
    assert "invalid arguments" in call(get_user, "id='one'")
    assert call(refuse, "day='2024-01-01'") == "closed"
    assert "invalid arguments for f: day" in call(refuse, "day='soon'")
    assert "type object cannot cross" in call(lambda: object())


def test_a_hint_that_no_guest_can_meet_is_refused():
    def wait(on: threading.Event): ...

    with pytest.raises(TypeError, match="wait: on: .*Event"):
        runpen.Tool(wait)


def test_only_the_results_hint_may_be_unknown():
    def find(role: "Role") -> "Unknown":  # noqa: F821
        return role.name

    def save(row: "Unknown"): ...  # noqa: F821

    assert call(find, "role='admin'") == "ADMIN"
    with pytest.raises(TypeError, match="save: name 'Unknown'"):
        runpen.Tool(save)


def test_a_guest_cannot_replace_what_a_partial_has_bound():
    tool = functools.partial(lambda tenant, **others: tenant, tenant="a")
    assert call(tool, "page=1") == "a"
    assert "tenant is not allowed" in call(tool, "tenant='b'")


def test_a_tool_has_its_callers_thread_and_context():
    request = contextvars.ContextVar("request")
    request.set(7)

    def look(context: runpen.Context):
        return [threading.get_ident(), request.get(), context.data, 0 < context.time_left < 30]

    async def look_async():
        return request.get()

    assert call(look, data="ada") == [threading.get_ident(), 7, "ada", True]
    assert call(look_async) == 7


def test_a_tool_can_run_code_itself(workspace):
    assert call(lambda: workspace.eval("6 * 7").value) == 42


def test_async_tools_run_at_once_and_end_with_the_call():
    arrived, cancelled = [], threading.Event()

    async def meet(count: int):
        arrived.append(1)
        try:
            while len(arrived) < count:
                await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            cancelled.set()
            raise
        return count

    workspace = runpen.Workspace(tools=[meet])
    code = "await Promise.all([1, 2, 3].map(() => tools.meet({count: 3})))"
    assert workspace.eval(code, language="js").value == [3, 3, 3]
    assert workspace.eval("import tools; tools.meet(count=9)", timeout=1).outcome == "timed_out"
    assert cancelled.wait(10)


def test_a_guest_does_not_go_on_after_a_tool_that_took_all_its_time():
    workspace = runpen.Workspace(tools=[runpen.Tool(lambda: time.sleep(1.2), name="slow")])
    session = workspace.session()
    result = session.eval("import tools; x = 1; tools.slow(); x = 2", timeout=1)
    assert result.outcome == "timed_out"
    assert session.eval("x").value == 1


def test_a_sessions_exit_handler_can_call_a_tool():
    notes = []
    with runpen.Workspace(tools=[runpen.Tool(lambda: notes.append(1), name="note")]) as workspace:
        workspace.session("a").eval("import atexit, tools; _ = atexit.register(tools.note)")
    assert notes == [1]


def test_a_tool_server_lasts_as_long_as_its_workspace():
    script = ROOT / "crates/runpen-cli/tests/cli/tool_server.py"
    before = set(descendants(os.getpid()))
    servers = {"crm": {"command": sys.executable, "args": [script]}}
    with runpen.Workspace(tool_servers=servers) as workspace:
        assert workspace.eval("import tools; tools.crm.get_user(id=4)").value == {"id": 4}
        (server,) = set(descendants(os.getpid())) - before
    eventually(lambda: not is_running(server))

    with runpen.ToolServers({"mcpServers": servers}) as shared:
        for _ in range(2):
            with runpen.Workspace(tool_servers=shared) as workspace:
                assert "hello" in workspace.eval("import tools; tools.crm.greet()").value


def test_a_pydantic_field_as_a_default():
    def search(
        query: str = pydantic.Field(description="What to find"),
        limit: int = pydantic.Field(3, gt=0),
        tags: list[str] = pydantic.Field(default_factory=list),  # noqa: B008
    ):
        return [query, limit, tags]

    assert call(search, "query='a'") == ["a", 3, []]
    assert "query" in call(search) and "limit" in call(search, "query='a', limit=0")
    assert "What to find" in runpen.Workspace(tools=[search]).tool_stubs()


def test_what_a_tool_returns_can_be_given_back():
    class Rights(enum.Flag):
        READ = 1
        WRITE = 2

    class Lease(pydantic.BaseModel, strict=True):
        start: datetime.date
        length: datetime.timedelta
        role: Role

    lease = Lease(start=datetime.date(2024, 2, 29), length=datetime.timedelta(1), role=Role.ADMIN)

    def is_same(given: Lease, rights: Rights):
        return given == lease and rights == Rights.READ | Rights.WRITE

    given = call(lambda: {"given": lease, "rights": Rights.READ | Rights.WRITE})
    assert call(is_same, f"**{given}") is True


def test_a_generic_class_converts_its_arguments():
    T = TypeVar("T")

    @dataclasses.dataclass
    class Many(Generic[T]):
        items: list[T]

    @dataclasses.dataclass
    class Prices(Many[Decimal], Generic[T]):
        at: T

    def kinds(days: Many[datetime.date], prices: Prices[datetime.time]):
        return [type(it).__name__ for it in (days.items[0], prices.items[0], prices.at)]

    arguments = "days={'items': ['2024-02-29']}, prices={'items': ['%s'], 'at': '01:02:03.12Z'}"
    assert call(kinds, arguments % "1.5") == ["date", "Decimal", "time"]
    assert "'much' is not a decimal" in call(kinds, arguments % "much")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_that_exits_does_not_end_the_host(is_async):
    def leave():
        sys.exit(2)

    async def leave_later():
        sys.exit(2)

    tool = runpen.Tool(leave_later if is_async else leave, name="f")
    assert call(tool.function) == "SystemExit: 2"
    result = asyncio.run(runpen.AsyncWorkspace(tools=[tool]).eval("import tools; tools.f()"))
    assert "SystemExit: 2" in result.error


def test_a_tool_cannot_wait_for_the_call_that_it_serves():
    def again(what: str):
        return {"eval": lambda: session.eval("1"), "close": session.close, "all": all.close}[what]()

    all = runpen.Workspace(tools=[again])
    session = all.session()
    for what in ("eval", "close", "all"):
        assert "that it serves" in session.eval(f"import tools; tools.again(what='{what}')").error
    assert session.eval("1").value == 1


def test_an_async_tool_that_blocks_on_another_is_told_so():
    async def inner():
        return 1

    async def outer():
        return call(inner)

    async def on_a_thread():
        return await asyncio.to_thread(call, inner)

    assert "asyncio.to_thread" in call(outer)
    assert call(on_a_thread) == 1
