"""Describes, a line at a time, each interface that programs or stored data depend on."""

import hashlib
import inspect
import json
import re
from enum import EnumType
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import typer
from celery import current_app
from django.apps import apps
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator

from tests.support import releases
from twinread.converters import FORMATS
from twinread_site.cli import app

DOCUMENTED_NAMES = {
    "twinread.agreement": "measure measure_file",
    "twinread.attention": "attend",
    "twinread.backends": "Backend.ask CallFailedError ModelSettings ModelUnavailableError "
    "NoAnswerError open_backend",
    "twinread.client": "ApiError Client Client.create_project Client.project ClientError "
    "JobFailedError Project.agreement Project.import_answers Project.import_images Project.release",
    "twinread.drafting": "draft_question",
    "twinread.formats.release": "SCHEMA",
    "twinread.leaderboard": "Ranking Ranking.rank_of rank",
    "twinread.rewards": "answer_inclusion box_to_text for_trl multi_level spotting text_to_box",
    "twinread.scoring": "Benchmark.read Marks.terms Prediction headline_of mark read_benchmark "
    "read_predictions score",
    "twinread.strategies": "Strategy.cases Strategy.prediction ask choose_strategy",
    "twinread.synth": "HardText HardText.make Report Typos Typos.make",
    "twinread.training": "PRESETS train",
}


def commands(command=None, path="twinread"):
    command = command or typer.main.get_command(app)
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")
    yield path
    for position, parameter in enumerate(command.params):
        is_option = parameter.param_type_name == "option"
        spellings = [*parameter.opts, *parameter.secondary_opts] if is_option else [f"#{position}"]
        for spelling in spellings:
            yield f"{path} {spelling}" + " (required)" * parameter.required
        annotation = parameter.type_descriptor.annotation
        for choices in (annotation, *get_args(annotation)):
            if isinstance(choices, EnumType):
                yield from (f"{path} {spellings[0]} {choice.value}" for choice in choices)


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + re.sub(r"<(\w+):\w+>", r"<\1>", str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route


def openapi():
    """Every field of every request and reply. Descriptions and the names of schemas may change."""
    schema = SchemaGenerator().get_schema(public=True)

    def fields(node, where):
        if "$ref" in node:
            node = schema["components"]["schemas"][node["$ref"].rpartition("/")[2]]
        for member in (*node.get("allOf", ()), *node.get("oneOf", ())):
            yield from fields(member, where)
        if "items" in node:
            yield from fields(node["items"], f"{where}[]")
        elif "properties" in node:
            for name, member in node["properties"].items():
                required = name in node.get("required", ()) and " request" in where
                yield from fields(member, f"{where}.{name}" + "!" * required)
        elif "type" in node:
            yield from (f"{where} = {value}" for value in node.get("enum", ()))
            yield f"{where}: {node['type']}"

    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            where = f"{method.upper()} {path.removeprefix('/api/v1/')}"
            yield where
            for parameter in operation.get("parameters", ()):
                if parameter["in"] != "path":
                    yield f"{where} {parameter['in']} {parameter['name']}"
            parts = {"request": operation.get("requestBody", {}), **operation["responses"]}
            for name, part in parts.items():
                for content in part.get("content", {}).values():
                    yield from fields(content["schema"], f"{where} {name}")


def library():
    for module, names in DOCUMENTED_NAMES.items():
        for name in names.split():
            value = import_module(module)
            for step in name.split("."):
                value = getattr(value, step)
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            parameters = inspect.signature(value).parameters if callable(value) else ()
            yield f"{module}.{name}({', '.join(() if is_error else parameters)})"


def celery_tasks():
    current_app.loader.import_default_modules()
    return [name for name in current_app.tasks if not name.startswith("celery.")]


def database():
    own = [config for config in apps.get_app_configs() if "site-packages" not in config.path]
    for config in own:
        for model in config.get_models(include_auto_created=True):
            for field in model._meta.local_concrete_fields:
                yield f"{config.label}: {model._meta.db_table}.{field.column}"


def release_bytes():
    """A hash of each kind's release in each format, written from fixed items."""
    for kind, asks in [*((kind, False) for kind in releases.ANSWERS), ("regions", True)]:
        with TemporaryDirectory() as folder:
            release = releases.frozen(Path(folder), kind, asks=asks)
            for name, converter in FORMATS.items():
                if not converter.refusal(release.facts):
                    digest = hashlib.sha256()
                    for path, content in converter.files(release):
                        digest.update(json.dumps(path).encode())
                        digest.update(b"".join(releases.pieces_of(content)))
                    yield f"{kind}{' with questions' * asks}, {name}: {digest.hexdigest()}"


CONTRACTS = [commands, routes, openapi, library, celery_tasks, database, release_bytes]
