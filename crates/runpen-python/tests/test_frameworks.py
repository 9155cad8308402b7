"""Each adapter in its real framework, with a model that follows a script."""

import asyncio
import base64

import pytest
from support import DRAW, PNG

import runpen


def price(item: str) -> int:
    """The price of an item, in cents."""
    return {"tea": 21}[item]


CALLS = [
    {"code": "import tools; cents = tools.price(item='tea')", "session": "chat"},
    {"code": "1 / 0"},
    {"code": f"{DRAW}; cents * 2", "session": "chat"},
]


@pytest.fixture(params=[runpen.Workspace, runpen.AsyncWorkspace])
def shop(request):
    return request.param(tools=[price])


def test_the_forms_of_the_apis():
    workspace = runpen.Workspace(tools=[price])
    (anthropic,) = workspace.tool_definitions("anthropic")
    (chat,) = workspace.tool_definitions("openai")
    (responses,) = workspace.tool_definitions("openai-responses")
    assert anthropic["name"] == chat["function"]["name"] == responses["name"] == "run_code"
    assert anthropic["input_schema"] == chat["function"]["parameters"] == responses["parameters"]
    assert "def price(" in anthropic["description"]
    assert "run_code" in workspace.instructions()

    assert workspace.call_tool("run_code", '{"code": "6 * 7"}').text == "value: 42"
    for name, arguments in [("run_code", '{"code": '), ("run_code", {}), ("other", {})]:
        assert workspace.call_tool(name, arguments).is_error


def test_pydantic_ai(shop):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from runpen.pydantic_ai import tools

    script = [*(ToolCallPart("run_code", call) for call in CALLS), TextPart("done")]
    seen = []

    def model(messages, info):
        assert "def price(" in info.function_tools[0].description
        seen.append(messages[-1].parts[0].content)
        return ModelResponse(parts=[script.pop(0)])

    assert Agent(FunctionModel(model), tools=tools(shop)).run_sync("Go").output == "done"
    assert "ZeroDivisionError" in seen[2]
    assert (seen[3][0], seen[3][1].data) == ("value: 42", PNG)


@pytest.mark.parametrize("is_async", [False, True])
def test_langchain(shop, is_async):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.utils.function_calling import convert_to_openai_tool

    from runpen.langchain import tools

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            assert convert_to_openai_tool(tools[0])["function"]["parameters"]["required"] == [
                "code"
            ]
            return self

    calls = [{"name": "run_code", "args": call, "id": str(at)} for at, call in enumerate(CALLS)]
    script = [*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage("done")]
    agent, start = create_agent(Model(messages=iter(script)), tools(shop)), {"messages": ["Go"]}
    messages = (asyncio.run(agent.ainvoke(start)) if is_async else agent.invoke(start))["messages"]
    _, failed, last = [message for message in messages if message.type == "tool"]
    assert failed.status == "error" and "ZeroDivisionError" in failed.content
    assert last.content[0]["text"] == "value: 42"
    assert base64.b64decode(last.content[1]["base64"]) == PNG


def test_openai_agents(shop):
    from agents import Agent, RunConfig, Runner
    from agents.testing import ScriptedModel, assistant_message, function_call

    from runpen.openai_agents import tools

    script = [[function_call("run_code", it, call_id=str(at))] for at, it in enumerate(CALLS)]
    model = ScriptedModel([*script, [assistant_message("done")]])
    agent = Agent("shop", model=model, tools=tools(shop))
    result = asyncio.run(Runner.run(agent, "Go", run_config=RunConfig(tracing_disabled=True)))
    items = result.to_input_list()
    _, failed, last = [it["output"] for it in items if it.get("type") == "function_call_output"]
    assert result.final_output == "done" and "ZeroDivisionError" in failed
    assert last[0]["text"] == "value: 42"
    assert base64.b64decode(last[1]["image_url"].removeprefix("data:image/png;base64,")) == PNG


def test_smolagents():
    from smolagents import ChatMessage, CodeAgent, Model, tool

    from runpen.smolagents import Executor

    @tool
    def search(query: str, limit: int = 1) -> list:
        """Finds things.

        Args:
            query: What to find.
            limit: How many.
        """
        return [query] * limit

    script = [
        "import sys, tools; found = search(drink, limit=2); print(sys.platform)",
        "print('so far'); 1 / 0",
        "try:\n    final_answer([found, tools.price(item=drink)])\nexcept Exception:\n    pass",
        "final_answer(answer=len(found))",
    ]

    class Scripted(Model):
        def generate(self, messages, **_):
            return ChatMessage("assistant", f"<code>\n{script.pop(0)}\n</code>")

    with CodeAgent([search], Scripted(), executor=Executor(tools=[price])) as agent:
        assert agent.run("Go", additional_args={"drink": "tea"}) == [["tea", "tea"], 21]
        _, first, failed, _ = agent.memory.steps
        assert "wasi" in first.observations
        assert "so far" in failed.observations and "ZeroDivisionError" in str(failed.error)
        assert agent.run("Again", reset=False) == 2


def test_smolagents_with_values_that_are_not_plain():
    from smolagents import FinalAnswerTool

    from runpen.smolagents import Executor

    executor = Executor()
    executor.send_tools({"final_answer": FinalAnswerTool()})
    executor.send_variables({"client": object(), "n": 7})
    step = executor("import datetime; final_answer({n: {datetime.date(2024, 2, 29)}})")
    assert step.output == {"7": ["2024-02-29"]} and "client is not defined" in step.logs
