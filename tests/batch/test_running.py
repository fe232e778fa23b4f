import multiprocessing
import operator
import os
import subprocess
import sys
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

import chalkfit
from chalkfit.batch import running
from chalkfit.batch.running import Failure, run_tasks
from chalkfit.batch.workers import Workers, using
from chalkfit.parallel import cores


def squares(count):
    return {n: partial(operator.mul, n, n) for n in range(count)}


def run(tasks, executor=None):
    with using(executor, None) as workers:
        return dict(run_tasks(tasks.items(), workers))


def test_a_task_that_kills_its_worker_is_the_only_one_lost():
    found = run(squares(12) | {5: partial(os._exit, 1)})
    assert found.pop(5).is_crash
    assert found == {n: n * n for n in range(12) if n != 5}


def test_a_crash_that_breaks_the_callers_executor_loses_nothing_else():
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        pytest.warns(UserWarning, match="broke the executor"),
    ):
        found = run(squares(6) | {2: partial(os._exit, 1)}, pool)
    assert found.pop(2).is_crash
    assert found == {n: n * n for n in range(6) if n != 2}


def test_workers_keep_to_one_thread():
    assert run({"blas": partial(os.getenv, "MKL_NUM_THREADS"), "own": cores}) == {"blas": "1", "own": 1}


def test_an_error_in_a_task_is_its_outcome(inline):
    found = run({"bug": partial(operator.truediv, 1, 0), "input": partial(chalkfit.read_model, "a ~ Norml(0)")}, inline)
    assert isinstance(found["bug"], Failure) and "ZeroDivisionError" in found["bug"].message
    assert (found["bug"].is_bad_input, found["input"].is_bad_input) == (False, True)


def test_tasks_are_taken_only_as_there_is_room(inline):
    ahead = [inline.count - done for done, _ in enumerate(run_tasks(squares(50).items(), Workers(inline, room=4)))]
    assert (len(ahead), max(ahead)) == (50, 4)


def test_an_executor_that_runs_nothing_is_reported_once():
    with ThreadPoolExecutor(1) as closed:
        pass
    with pytest.raises(chalkfit.FitError, match="cannot run even an empty task"):
        run(squares(3), closed)


def test_a_lost_scheduler_ends_the_wait(inline):
    inline.submit = lambda *task: Future()
    with pytest.raises(chalkfit.FitError, match="connection to the scheduler"):
        list(run_tasks(squares(3).items(), Workers(inline, room=2, is_connected=lambda: False)))


def test_a_worker_of_another_version_is_refused(inline, monkeypatch):
    monkeypatch.setattr(running, "_attempt", lambda work: ("0.0", work()))
    with pytest.raises(chalkfit.OptionError, match=r"A worker has chalkfit 0\.0,"):
        run(squares(1), inline)


def test_a_scheduler_without_dask_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(chalkfit.OptionError, match=r"chalkfit\[dask\]"), using(None, "unused"):
        pass


# Python runs this as it starts. The first worker signals its process group, as Ctrl-C at a terminal does.
PRESS_CTRL_C = """
import os, signal, sys, time
if "--process-name" in sys.orig_argv:
    try:
        os.mkdir("pressed")
    except FileExistsError:
        pass
    else:
        os.killpg(0, signal.SIGINT)
    time.sleep(1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal masks")
def test_ctrl_c_while_the_workers_start_prints_no_traceback(examples):
    (examples / "sitecustomize.py").write_text(PRESS_CTRL_C)
    done = subprocess.run(
        [sys.executable, "-m", "chalkfit", "fit", "same_potency.model", "dose_response.csv", "--by", "compound"],
        env=os.environ | {"PYTHONPATH": str(examples)},
        start_new_session=True,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 130
    assert "Traceback" not in done.stderr
    assert done.stderr.endswith("Stopped.\n")
