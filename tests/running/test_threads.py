"""Tasks that hand out parts of their own."""

import threading

import pytest

from whichk.engines.threads import Workers


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_tasks_within_tasks_come_back_in_order(n_jobs):
    workers = Workers(n_jobs)

    def tree(path):
        return path if len(path) == 4 else workers.map(tree, [(*path, i) for i in range(3)])

    assert tree(()) == [
        [[[(a, b, c, d) for d in range(3)] for c in range(3)] for b in range(3)] for a in range(3)
    ]


def test_an_idle_thread_helps_with_the_parts_of_a_task():
    workers, meeting = Workers(2), threading.Barrier(2, timeout=30)
    [places] = workers.each(lambda: workers.each(meeting.wait, meeting.wait))
    assert sorted(places) == [0, 1]


def test_an_error_in_a_part_reaches_the_caller():
    workers = Workers(2)
    with pytest.raises(ZeroDivisionError):
        workers.each(lambda: workers.map(lambda number: 1 / number, [2, 1, 0, 3]))


def test_no_part_begins_after_its_task_is_cancelled():
    begun, has_begun, is_cancelled, has_ended = [], *(threading.Event() for _ in range(3))

    def cancel(stage, fraction):
        if has_begun.is_set():
            raise KeyboardInterrupt

    def task():
        try:
            has_begun.set()
            is_cancelled.wait(30)
            workers.map(begun.append, range(5))
        finally:
            has_ended.set()

    workers = Workers(2, cancel)
    with pytest.raises(KeyboardInterrupt):
        workers.each(task)
    is_cancelled.set()
    assert has_ended.wait(30)
    assert not begun
