import os
import threading
import time
from datetime import timedelta

from annotation.jobs.heartbeats import send_heartbeats


def test_a_worker_does_not_fork_in_the_middle_of_a_heartbeat(settings):
    settings.JOB_HEARTBEAT = timedelta(milliseconds=50)
    writing = threading.Event()

    def write():
        writing.set()
        time.sleep(0.2)
        writing.clear()

    with send_heartbeats(write, forks=True):
        writing.wait()
        if (child := os.fork()) == 0:
            os._exit(writing.is_set())

    assert os.waitpid(child, 0)[1] == 0
