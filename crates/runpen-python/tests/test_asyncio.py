import asyncio
import contextvars
import threading

import pytest
from support import SPINS, TICK, stops_growing

import runpen


def in_a_loop(test):
    """Pytest then sees a plain function with the same parameters."""

    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 60))

    run.__wrapped__ = test
    return run


@in_a_loop
async def test_many_calls_each_get_their_own_answer():
    request = contextvars.ContextVar("request")
    loop = asyncio.get_running_loop()

    async def on_loop() -> int:
        assert asyncio.get_running_loop() is loop
        return request.get()

    def on_thread() -> int:
        assert threading.current_thread() is not threading.main_thread()
        return request.get()

    async def ask(number):
        request.set(number)
        return (await workspace.eval("import tools; tools.on_loop() + tools.on_thread()")).value

    async with runpen.AsyncWorkspace(tools=[on_loop, on_thread]) as workspace:
        assert await asyncio.gather(*map(ask, range(300))) == list(range(0, 600, 2))


@pytest.mark.parametrize("language", SPINS)
@in_a_loop
async def test_the_loop_goes_on_while_a_guest_computes(language):
    workspace, ready = runpen.AsyncWorkspace(), asyncio.Event()
    running = asyncio.create_task(
        workspace.run(SPINS[language], language=language, on_output=lambda _: ready.set())
    )
    await ready.wait()
    assert (await workspace.eval("1 + 1")).value == 2
    await workspace.close()
    assert (await running).outcome == "cancelled"


@in_a_loop
async def test_cancelling_stops_the_guest_and_keeps_the_session(tmp_path):
    workspace = runpen.AsyncWorkspace(mounts={"/w": runpen.Mount(tmp_path, mode="rw")})
    async with workspace.session() as session:
        running = asyncio.create_task(session.eval(f"x = 7\n{TICK}"))
        while not (tmp_path / "ticks").exists():
            await asyncio.sleep(0.01)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        stops_growing(tmp_path / "ticks")
        assert (await session.eval("x")).value == 7


@in_a_loop
async def test_a_plain_tool_holds_up_neither_the_loop_nor_the_time_limit():
    release = threading.Event()
    workspace = runpen.AsyncWorkspace(tools=[runpen.Tool(lambda: release.wait(30), name="block")])
    result = await workspace.eval("import tools; tools.block()", timeout=0.5)
    release.set()
    assert result.outcome == "timed_out" and result.duration < 20


@in_a_loop
async def test_a_stream_gives_all_output_and_then_the_result():
    session = runpen.AsyncWorkspace().session()
    stream = session.stream("for n in range(100_000): print(n)\nn")
    text = "".join([output.text async for output in stream])
    assert text.split() == list(map(str, range(100_000)))
    assert stream.result.value == 99_999


@in_a_loop
async def test_leaving_a_stream_stops_the_guest(tmp_path):
    workspace = runpen.AsyncWorkspace(mounts={"/w": runpen.Mount(tmp_path, mode="rw")})
    stream = workspace.stream(f"open('/w/ticks', 'w'); print('ready', flush=True)\n{TICK}")
    async for output in stream:
        assert output.text.startswith("ready")
        break
    await asyncio.to_thread(stops_growing, tmp_path / "ticks")


@in_a_loop
async def test_files_policy_and_overlays(tmp_path):
    async def pre_op(op):
        return {"deny": "private"} if op["path"] == "/w/private" else None

    mounts = {"/w": runpen.Mount(tmp_path, mode="overlay")}
    workspace = runpen.AsyncWorkspace(mounts=mounts, policy={"pre_op": pre_op})
    await workspace.write_file("/w/a", "one\n")
    with pytest.raises(PermissionError):
        await workspace.write_file("/w/private", "two\n")
    assert await workspace.list_dir("/w") == ["a"]
    assert "+one" in await workspace.diff()
    await workspace.commit()
    assert (tmp_path / "a").read_text() == "one\n"
