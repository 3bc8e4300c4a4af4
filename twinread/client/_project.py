"""What a lead or a researcher can do in one project."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from twinread.client._connection import Connection, route
from twinread.client._downloads import save_file, save_release
from twinread.client._errors import ApiError, ClientError, describe, reading_local_files
from twinread.client._types import (
    AnswerOptions,
    Job,
    Json,
    Names,
    Settings,
    StrPath,
    Terms,
    as_list,
)
from twinread.client._uploads import MANIFEST, list_answer_files, read_images, send_parts
from twinread.client._waiting import wait_for_job, wait_for_run
from twinread.errors import InputError, Problem
from twinread.formats.encodings import encoding_named
from twinread.formats.taxonomies import load_taxonomy
from twinread.images import open_source
from twinread.languages import language_tag
from twinread.progress import progress_bar


class Project:
    """A project on a server. Each call that starts a job waits for it."""

    def __init__(self, connection: Connection, slug: str, *, progress: bool) -> None:
        self.slug, self._connection, self._progress = slug, connection, progress

    def __repr__(self) -> str:
        return f"Project({self.slug!r})"

    def settings(self) -> Json:
        return self._call("GET")

    def update(self, **settings: Unpack[Settings]) -> Json:
        """Change the settings that are given, and return all of them."""
        return self._call("PATCH", json=settings_body(settings))

    def jobs(self) -> Iterator[Job]:
        """Yield the project's jobs, newest first."""
        return self._list("jobs")

    # Members

    def members(self) -> Iterator[Json]:
        return self._list("members")

    def add_member(self, name: str, roles: Names, languages: Names = ()) -> Json:
        """Add an existing account, or give a member more roles and languages."""
        body = {"name": name, "roles": as_list(roles), "languages": as_list(languages)}
        return self._call("POST", "members", json=body)

    def change_member(
        self,
        name: str,
        roles: Names | None = None,
        languages: Names | None = None,
        **terms: Unpack[Terms],
    ) -> Json:
        """Replace a member's roles, languages or terms."""
        given = {"roles": roles, "languages": languages}
        body = {field: as_list(names) for field, names in given.items() if names is not None}
        return self._call("PATCH", "members", name, json={**body, **terms})

    def remove_member(self, name: str) -> None:
        self._call("DELETE", "members", name)

    def invite(self, roles: Names, languages: Names = ()) -> str:
        """Return a link that lets one person join."""
        body = {"roles": as_list(roles), "languages": as_list(languages)}
        return str(self._call("POST", "invitations", json=body)["url"])

    def recruit(
        self,
        roles: Names,
        languages: Names = (),
        *,
        people: int,
        until: date | str | None = None,
        id_parameter: str = "",
        require_id: bool = False,
        **terms: Unpack[Terms],
    ) -> str:
        """Return a link that lets many people join, up to the end of the day `until`."""
        body: Json = {"roles": as_list(roles), "languages": as_list(languages), **terms}
        body["people"] = people
        body |= _given(until=until and str(until), id_parameter=id_parameter, require_id=require_id)
        return str(self._call("POST", "shared-links", json=body)["url"])

    def timesheet(self, start: date | str = "", end: date | str = "") -> Iterator[Json]:
        """Yield each person's work on each day, the latest day first."""
        return self._connection.pages(
            self._route("timesheet"), **_given(start=str(start), end=str(end))
        )

    def invitations(self) -> Iterator[Json]:
        return self._list("invitations")

    def revoke_invitation(self, invitation_id: int) -> None:
        self._call("DELETE", "invitations", invitation_id)

    # Images and answers

    def import_images(
        self, path: StrPath, *, language: str = "", batch: str = "", encoding: str = ""
    ) -> Job:
        """Import a folder, a zip, a manifest or one image.

        Invalid files are listed in the job's `problems` and in a warning. The rest are imported.
        """
        unsent: list[Problem] = []
        with reading_local_files():
            language_tag(language)  # A typing error should not cost a whole upload.
            with (
                open_source(Path(path).expanduser(), encoding_named(encoding)) as source,
                progress_bar("Upload", shown=self._progress) as show,
            ):
                total, files = len(source.entries), read_images(source.entries, unsent)
                show(0, total)
                parts = send_parts(
                    self._connection,
                    self._route("uploads"),
                    files,
                    lambda n: show(min(n, total), total),
                )
            if not parts:
                raise InputError(*unsent)
        job = self._run_job("images", parts=parts, language=language, batch=batch)
        for problem in job["problems"]:  # The manifest that was sent is not the user's own.
            if problem["where"].startswith(f"{MANIFEST}, line "):
                problem["where"] = problem["where"].split(", ", 2)[-1]
        if unsent:
            job["summary"] += f"\nRefused before the upload: {len(unsent)}."
            job["problems"] += [{"where": where, "cause": cause} for where, cause in unsent]
        return _warn_of_problems(job)

    def import_answers(
        self, *paths: StrPath | Iterable[StrPath], **options: Unpack[AnswerOptions]
    ) -> Job:
        """Import files, folders or zips of answers or gold. If any is invalid, none is imported."""
        body = {
            **options,
            "annotator": as_list(options.get("annotator", ())),
            "label_column": as_list(options.get("label_column", ())),
            "rename": [f"{old}={new}" for old, new in options.get("rename", {}).items()],
        }
        groups = ([path] if isinstance(path, str | PathLike) else path for path in paths)
        with reading_local_files():
            sources, files = list_answer_files([Path(p).expanduser() for ps in groups for p in ps])
        with progress_bar("Upload", shown=self._progress) as show:
            show(0, len(files))
            parts = send_parts(
                self._connection, self._route("uploads"), files, lambda n: show(n, len(files))
            )
        return _warn_of_problems(self._run_job("answers", parts=parts, read=sources, **body))

    def imported_names(self) -> list[str]:
        """Return the names in imported answers that belong to no member."""
        return [row["name"] for row in self._list("imported-names")]

    def identify(self, name: str, member: str) -> Job:
        """Link imported answers to the member who made them, who then cannot judge them."""
        return _warn_of_problems(self._run_job("imported-names", name=name, member=member))

    def items(self) -> Iterator[Json]:
        """Yield the project's images, in the order of their import."""
        return self._list("items")

    def item(self, item_id: str, *, open_answers: bool = False) -> Json:
        """Return an image with its `gold` and `history`.

        Both are None if you could still annotate or adjudicate it. `open_answers` gives that up.
        """
        if open_answers:
            return self._call("POST", "items", item_id, "open")
        return self._call("GET", "items", item_id)

    def download_image(self, item_id: str, out: StrPath) -> Path:
        path = self._route("items", item_id, "image")
        return save_file(self._connection, path, Path(out).expanduser())

    def agreement(self) -> Json:
        """Return the same figures as `twinread agreement --json`."""
        return self._call("GET", "agreement")

    def suggest(self, model: str) -> Job:
        """Give one of each image's two annotators a registered model's answer to check."""
        return _warn_of_problems(self._run_job("suggestions", model=model))

    def draft(self, model: str, *, model_checks: bool = False) -> Job:
        """Draft a question for each gold region that has none."""
        return _warn_of_problems(self._run_job("drafts", model=model, model_checks=model_checks))

    # Releases

    def releases(self) -> Iterator[Json]:
        """Yield the frozen releases, newest first."""
        return self._list("releases")

    def freeze(self, version: str, *, selection: str = "", blind_answers: bool = False) -> Json:
        """Freeze a version if it is new, and return its release."""
        try:
            release = self._call("GET", "releases", version)
        except ApiError as error:
            if error.status != 404:
                raise
            release = {}
        if (
            not release
            or (selection and release["selection"] != selection)
            or (blind_answers and not release["blind_answers"])
        ):
            body = {"version": version, "selection": selection, "blind_answers": blind_answers}
            self._run_job("releases", **body)
        elif release["frozen_at"] is None:
            wait_for_job(self._connection, release["job"], progress=self._progress)
        return self._call("GET", "releases", version)

    def download(
        self, version: str, out: StrPath | None = None, *, format: str = "twinread"
    ) -> Path:
        """Save a release to a folder, a .zip file or, for JSON formats, a .json file."""
        return self._download(version, out, format)

    def release(
        self,
        version: str,
        out: StrPath | None = None,
        *,
        format: str = "twinread",
        selection: str = "",
        blind_answers: bool = False,
    ) -> Path:
        """Freeze a version if it is new, then download it and return its path."""
        self.freeze(version, selection=selection, blind_answers=blind_answers)
        return self._download(version, out, format)

    # Publishing

    def splits(self) -> dict[str, int]:
        """Count the images in each split. Those without one are under ""."""
        return dict(self._call("GET", "splits")["counts"])

    def draw_splits(self, shares: Mapping[str, float], *, seed: int = 0) -> Job:
        """Divide the images that have no split at random, as in {"train": 80, "test": 20}."""
        random = ",".join(f"{name}={share}" for name, share in shares.items())
        return _warn_of_problems(self._run_job("splits", random=random, seed=seed))

    def move_to_split(self, selection: str, split: str) -> Job:
        """Move a saved selection's images, and their near-duplicates, to a split."""
        return _warn_of_problems(self._run_job("splits", selection=selection, to=split))

    def publish(
        self,
        version: str,
        *,
        hide: Names | None = None,
        daily_limit: int | None = None,
        preview: bool = False,
    ) -> Json:
        """Make a release public, and return its publication, whose `url` is the public page.

        `hide` names the splits whose answers stay secret. By default, those that were hidden
        before stay hidden.
        """
        segments = ("releases", version, "publication")
        hidden = None if hide is None else as_list(hide)
        self._run_job(*segments, hide=hidden, daily_limit=daily_limit, preview=preview)
        publication: Json = self._call("GET", *segments)["preview" if preview else "published"]
        for warning in publication["warnings"]:
            warnings.warn(warning, stacklevel=2)
        return publication

    def unpublish(self, version: str) -> None:
        self._call("DELETE", "releases", version, "publication")

    # Runs

    def models(self) -> list[str]:
        """Return the names of the models that an admin has registered."""
        return [model["name"] for model in self._list("models")]

    def run(
        self,
        version: str,
        model: str,
        *,
        strategy: str = "",
        reader: str = "",
        fresh: bool = False,
        accept_missing: bool = False,
    ) -> Json:
        """Run a model over a release, or resume its run, and return the run with its `score`."""
        body = _given(
            model=model,
            strategy=strategy,
            reader=reader,
            fresh=fresh,
            accept_missing=accept_missing,
        )
        run = self._call("POST", "releases", version, "runs", json=body)
        return wait_for_run(self._connection, self.slug, run, progress=self._progress)

    def upload_predictions(
        self,
        version: str,
        path: StrPath,
        *,
        title: str = "",
        strategy: str = "",
        box_convention: str = "",
        accept_missing: bool = False,
    ) -> Json:
        """Score a file of predictions and return its run. `title` defaults to the file's name."""
        path = Path(path).expanduser()
        form = _given(
            title=title or path.stem,
            strategy=strategy,
            box_convention=box_convention,
            accept_missing=accept_missing,
        )
        with path.open("rb") as file:
            data, files = form | {"background": True}, {"file": (path.name, file)}
            reply = self._call("POST", "releases", version, "predictions", data=data, files=files)
        if "id" in reply:
            return reply
        job = wait_for_job(self._connection, reply["job"]["id"], progress=self._progress)
        for run in self.runs(version):
            if run["job"] == job["id"]:
                return run
        raise ClientError("The run was deleted or uploaded again while it was being scored.")

    def runs(self, version: str) -> Iterator[Json]:
        """Yield a release's runs, newest first."""
        return self._list("releases", version, "runs")

    def leaderboard(self, version: str, *, scorer: str = "") -> Json:
        """Rank a release's finished runs. The result's `entries` are in order, best first."""
        get = partial(
            self._call, "GET", "releases", version, "leaderboard", params={"scorer": scorer}
        )
        while "job" in (reply := get()):
            wait_for_job(self._connection, reply["job"]["id"], progress=self._progress)
        return reply

    def cancel_run(self, run_id: int) -> Json:
        return self._call("POST", "runs", run_id, "cancel")

    def download_predictions(self, run_id: int, out: StrPath) -> Path:
        path = self._route("runs", run_id, "predictions")
        return save_file(self._connection, path, Path(out).expanduser())

    def _download(self, version: str, out: StrPath | None, format_name: str) -> Path:
        release = self._call("GET", "releases", version)
        saved = save_release(
            self._connection,
            self._route("releases", version, "download"),
            Path(out).expanduser() if out else None,
            format_name=format_name,
            progress=self._progress,
        )
        for text in filter(
            None, [*release["warnings"], release["format_warnings"].get(format_name)]
        ):
            warnings.warn(text, stacklevel=3)
        return saved

    def _route(self, *segments: object) -> str:
        return route("projects", self.slug, *segments)

    def _call(self, method: str, *segments: object, **options: Any) -> Json:
        reply: Json = self._connection.request(method, self._route(*segments), **options)
        return reply

    def _list(self, *segments: object) -> Iterator[Any]:
        return self._connection.pages(self._route(*segments))

    def _run_job(self, /, *segments: object, **body: Any) -> Job:
        job = self._call("POST", *segments, json=body)["job"]
        return wait_for_job(self._connection, job["id"], progress=self._progress)


def settings_body(settings: Settings) -> Json:
    """Return settings as the API takes them, with the contents of any local file that they name."""
    body: Json = dict(settings)
    if isinstance(taxonomy := body.get("taxonomy"), str | PathLike):
        with reading_local_files():
            body["taxonomy"] = load_taxonomy(os.fspath(taxonomy)).model_dump(mode="json")
    if isinstance(guidelines := body.get("guidelines"), PathLike):
        try:
            body["guidelines"] = Path(guidelines).read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise ClientError(f"{guidelines}: Save this file as UTF-8.") from None
    return body


def _given(**options: object) -> Json:
    """Return the options that are set, so that the server's defaults apply to the others."""
    return {name: value for name, value in options.items() if value}


def _warn_of_problems(job: Job) -> Job:
    if job["problems"]:
        warnings.warn(describe(job), stacklevel=3)
    return job
