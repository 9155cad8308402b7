import itertools
import os
import signal

import pytest
import ray
from support import TICK, eventually, stops_growing

import runpen
import runpen.ray


@pytest.fixture(scope="module", params=["cores", "ray"])
def place(request, tmp_path_factory):
    if request.param == "ray":
        start_ray(tmp_path_factory.mktemp("home"))
    yield request.param
    ray.shutdown()


def start_ray(home):
    # Without this file Ray calls the clouds' metadata services, even with its statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        ray.init(
            address="local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=512 << 20,
            _node_ip_address="127.0.0.1",
        )


def test_results_come_in_order(place, capfd):
    programs = [f"import time; time.sleep({n % 50 == 0} / 10); print({n})" for n in range(500)]
    results = runpen.ray.map(programs, progress=True)
    assert [result.stdout for result in results] == [f"{n}\n" for n in range(500)]
    assert "500/500" in capfd.readouterr().err


def test_each_program_has_its_own_arguments_and_workspace(place, tmp_path):
    programs = [
        {"code": "open('/w/a', 'x').close(); x", "inputs": {"x": 2**70}},
        {"code": "while True: pass", "timeout": 0.1},
        *["import tools; open('/w/a', 'x').close(); tools.pid()"] * 20,
    ]
    options = {
        "mounts": {"/w": runpen.Mount(tmp_path, mode="overlay")},
        "tools": [runpen.Tool(lambda: os.getpid(), name="pid")],
    }
    first, slow, *rest = runpen.ray.map(programs, evaluate=True, **options)
    assert (first.value, slow.outcome) == (2**70, "timed_out")
    assert all(result.ok and (result.value == os.getpid()) == (place == "cores") for result in rest)


def test_programs_are_read_only_a_little_ahead(place):
    numbers = itertools.count()
    results = runpen.ray.map(f"print({n})" for n in numbers)
    assert list(itertools.islice(results, 3000))[-1].stdout == "2999\n"
    results.close()
    assert next(numbers) < 3000 + 1024 * (os.cpu_count() + 1)


def test_a_batch_that_grows_large_is_split(place):
    sizes = [1] * 600 + [4 << 20] * 12 + [2] * 50
    results = runpen.ray.map(f"print('x' * {size}, end='')" for size in sizes)
    assert [len(result.stdout_bytes) for result in results] == sizes


def test_a_bad_program_raises_in_its_place(place):
    results = runpen.ray.map([*["1"] * 100, {"code": "1", "timeout": "soon"}])
    assert len(list(itertools.islice(results, 100))) == 100
    with pytest.raises(TypeError, match="timeout"):
        next(results)


def test_closing_stops_the_programs(place, tmp_path):
    results = runpen.ray.map(["1", TICK], mounts={"/w": runpen.Mount(tmp_path, mode="rw")})
    next(results)
    eventually((tmp_path / "ticks").exists)
    results.close()
    stops_growing(tmp_path / "ticks")


@pytest.mark.parametrize("place", ["ray"], indirect=True)
def test_no_result_is_lost_or_doubled_when_a_worker_is_killed(place, tmp_path):
    def visit(number: int) -> int:
        if number == 1000 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return os.getpid()

    programs = (f"import tools; [{n}, tools.visit(number={n})]" for n in range(2000))
    results = runpen.ray.map(programs, evaluate=True, tools=[visit])
    numbers, workers = zip(*(result.value for result in results), strict=True)
    assert list(numbers) == list(range(2000))
    assert workers[1000] != int((tmp_path / "killed").read_text())
    assert len(set(workers)) <= 6, "the workers should be used again, so that they stay warm"


def test_reading_ahead_changes_nothing(place):
    def programs():
        reused = {"code": "n[0]", "inputs": {"n": [0]}}
        for reused["inputs"]["n"][0] in range(20):
            yield reused
        raise KeyError("the source failed")

    values = []
    with pytest.raises(KeyError, match="the source failed"):
        for result in runpen.ray.map(programs(), evaluate=True):
            values.append(result.value)
    assert values == list(range(20))
