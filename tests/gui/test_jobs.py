import threading
import time

import pytest

from photonwise import InputError
from photonwise.gui.dock import Dock
from photonwise.progress import Progress


@pytest.fixture
def dock(open_dock):
    return open_dock(Dock)


def endless(started, ended):
    try:
        while True:
            started.set()
            time.sleep(0.001)
            yield Progress("Waiting", 1, 4)
    finally:
        ended.set()


def test_work_runs_off_the_gui_thread_and_its_result_arrives_on_it(dock, settle):
    seen = []
    dock.runner.start(
        threading.get_ident, lambda ident: seen.extend([ident, threading.get_ident()])
    )
    settle(dock)
    assert seen[0] != seen[1] == threading.get_ident()


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_a_job_is_stopped(dock, qtbot, how):
    started, ended, results = threading.Event(), threading.Event(), []
    dock.runner.start(lambda: endless(started, ended), results.append)
    qtbot.waitUntil(lambda: dock.status.bar.text() == "Waiting  25%")
    dock.status.cancel.click() if how == "cancel" else dock.setParent(None)
    assert ended.wait(5)
    qtbot.wait(20)
    assert not results


def test_only_the_newest_of_many_jobs_is_run(dock, settle):
    started, release, ran, results = threading.Event(), threading.Event(), [], []
    dock.runner.start(lambda: started.set() or release.wait(), results.append)
    assert started.wait(5)
    for number in range(50):
        dock.runner.start(lambda number=number: ran.append(number) or number, results.append)
    release.set()
    settle(dock)
    assert ran == results == [49]


def test_an_error_is_one_sentence_of_plain_text(dock, settle):
    def fail(*_):
        raise InputError("Rename <b>this</b>\nlayer.")

    dock.runner.start(fail, print)
    assert settle(dock) == "Rename <b>this</b> layer."
    assert dock.status.message.textFormat().name == "PlainText"
    dock.runner.start(dict, fail)
    assert settle(dock) == "Rename <b>this</b> layer."
