"""Annotators who work over HTTP through a fault, and remember what was acknowledged."""

import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from threading import Event
from urllib.error import HTTPError

from tests.questions.support import lines
from tests.support.commands import call
from tests.support.services import wait_for


class Crowd:
    """Leaving its block checks that each acknowledged answer is stored exactly once."""

    def __init__(self, team, slug, images=8, **project):
        self._team, self.slug, self._stop = team, slug, Event()
        self.tokens = team.inside.new_project(slug, images, **project)
        self.acknowledged, self.failures = {}, []
        self._wanted, self._given_up = 0, False

    def __enter__(self):
        self._pool = ThreadPoolExecutor(len(self.tokens))
        self._people = [self._pool.submit(self._work, token) for token in self.tokens]
        return self

    def __exit__(self, failed, *_):
        self._stop.set()
        self._given_up = bool(failed)
        self._pool.shutdown()
        if not failed:
            for person in self._people:
                person.result()
            once = [(id_, body, True) for id_, body in sorted(self.acknowledged.items())]
            assert self._team.inside.answers(self.slug) == once
            wait_for(lambda: self._team.inside.job_states(self.slug) <= {"done"})

    def answer(self, count, then=0):
        """Return once `count` more are acknowledged, while `then` more are still to be sent."""
        enough = len(self.acknowledged) + count
        self._wanted = enough + then
        wait_for(lambda: len(self.acknowledged) >= enough or any(p.done() for p in self._people))

    def _work(self, token):
        while not self._stop.is_set():
            if len(self.acknowledged) >= self._wanted:
                time.sleep(0.01)
                continue
            seat = self._insist(token, f"projects/{self.slug}/next", stage="annotate")["assignment"]
            body = lines(seat["item"]["name"])
            self._insist(token, f"assignments/{seat['id']}/submit", answer=body)
            self.acknowledged[seat["id"]] = body

    def _insist(self, token, path, **body):
        """As the workspace does: again after no reply or a 503, but after no other error."""

        def attempt():
            assert not self._given_up
            try:
                return [call(self._team.address, token, path, **body)]
            except HTTPError as error:
                if error.code != 503:
                    raise
                self.failures.append(503)
            except (OSError, HTTPException):
                self.failures.append("no reply")
            time.sleep(0.2)
            return None

        return wait_for(attempt)[0]
