"""A workspace as the executor of smolagents: `CodeAgent(tools, model, executor=Executor())`."""

from __future__ import annotations

from collections.abc import Callable
from importlib import resources
from typing import TYPE_CHECKING, Any

from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

from . import Result, Tool, Workspace, WorkspaceOptions
from ._core import tools_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Executor"]

PRELUDE = resources.files("runpen").joinpath("_smolagents_guest.py").read_text()


class Executor(PythonExecutor):  # type: ignore[misc]
    """Runs a `CodeAgent`'s code in one session. It takes the arguments of a `Workspace`.

    The agent's tools and managed agents run on the host, and the code calls them as functions.
    """

    def __init__(self, **options: Unpack[WorkspaceOptions]) -> None:
        options["tools"] = self._own_tools = tools_of(options.get("tools"))
        self._options = options
        self._agent_tools: dict[str, Any] = {}
        self._variables: dict[str, Any] = {}
        self._unsent: dict[str, Any] = {}
        self._answers: list[Any] = []
        self._is_ready = False
        self.state = {"_print_outputs": ""}
        """Where the agent finds the output of a step that failed."""
        self.workspace = Workspace(**options)
        """For its files and overlays. It is made anew when the agent's set of tools changes."""
        self._start_session()

    def send_tools(self, tools: dict[str, Any]) -> None:
        """Makes the agent's tools callable."""
        has_changed = tools.keys() != self._agent_tools.keys()
        self._agent_tools = dict(tools)
        if has_changed:
            options = self._options.copy()
            options["tools"] = [*self._own_tools, *map(self._adapt, tools)]
            self.workspace.close()
            self.workspace = Workspace(**options)
            self._start_session()

    def send_variables(self, variables: dict[str, Any]) -> None:
        """Binds variables for the next step."""
        self._variables.update(variables)
        self._unsent.update(variables)

    def __call__(self, code_action: str) -> CodeOutput:
        """Runs one step, and raises `InterpreterError` if its code fails."""
        self.state["_print_outputs"] = ""
        self._answers.clear()
        if not self._is_ready:
            names = {name: list(tool.inputs) for name, tool in self._agent_tools.items()}
            _check(self._session.eval(PRELUDE, inputs={"_parameters": names}))
        notes = "".join(self._bind(*it) for it in self._unsent.items())
        result = self._session.eval(code_action)
        self._is_ready = not result.session_reset
        self._unsent = {} if self._is_ready else dict(self._variables)
        logs = self.state["_print_outputs"] = notes + result.stdout + result.stderr
        if self._answers:
            return CodeOutput(self._answers[0], logs, is_final_answer=True)
        return CodeOutput(_check(result).value, logs, is_final_answer=False)

    def cleanup(self) -> None:
        """Closes the workspace."""
        self.workspace.close()

    def _bind(self, name: str, value: object) -> str:
        """Returns a note for the model if it cannot. The agent sends the same again at each run."""
        try:
            result = self._session.eval("None", inputs={name: value})
        except (TypeError, ValueError) as error:
            return f"{name} is not defined here: {error}\n"
        return "" if result.ok else f"{name} is not defined here: {result.error}\n"

    def _start_session(self) -> None:
        self._session = self.workspace.session(language="python")
        self._is_ready = False
        self._unsent = dict(self._variables)

    def _adapt(self, name: str) -> Tool:
        def call(**arguments: Any) -> Any:
            function: Callable[..., Any] = self._agent_tools[name]
            value = function(**arguments)
            return self._answers.append(value) if name == "final_answer" else value

        return Tool(call, name=name)


def _check(result: Result) -> Result:
    if not result.ok:
        raise InterpreterError(result.error)
    return result
