"""Turn the failures that earlier versions stored as replies into failed calls."""

from typing import Any

from django.db import migrations

BATCH = 500
CUT_OFF = {
    "template": "The reply was cut off before it ended. The limit is %(most)s tokens, including "
    "any reasoning. Raise --max-tokens or the server's context, or turn reasoning off.",
}
NO_REPLY = {"template": "The server sent no answer, and the model had not finished.", "values": {}}
BLOCKED = {"template": "The service's content filter blocked the call: %(detail)s"}


def is_visibly_complete(reply: str) -> bool:
    """Return whether a reply ends as an answer does. Its finish reason was not stored."""
    text = reply.rstrip().removesuffix("```").rstrip()
    is_balanced = text.count("[") == text.count("]") and text.count("{") == text.count("}")
    return text.endswith("</answer>") or (text.endswith(("]", "}")) and is_balanced)


def review_calls(rows: Any, settings: dict[str, Any]) -> None:
    """Mark one step's failures, and stop the replies that may be interrupted from being reused."""
    is_ocr = settings["model"].lower() == "rapidocr"
    rows.update(max_tokens=None if is_ocr else settings["max_tokens"])
    done = rows.filter(state="done")
    failed = {"state": "failed", "answer": None, "carried": False}
    limit = {"values": {"most": settings["max_tokens"]}}
    done.filter(cut_off=True).update(error=CUT_OFF | limit, **failed)
    # Only the error message of a blocked request was stored without a duration.
    blocked = done.filter(seconds=0, input_tokens=None)
    for pk, detail in list(blocked.values_list("pk", "reply")):
        error = BLOCKED | {"values": {"detail": detail}}
        rows.filter(pk=pk).update(error=error, reply=None, **failed)
    empty, doubtful = [], []
    for pk, reply in done.values_list("pk", "reply").iterator():
        if not (reply or "").strip():
            empty.append(pk)
        elif not is_visibly_complete(reply):
            doubtful.append(pk)
    for pks, fields in ((empty, {"error": NO_REPLY, **failed}), (doubtful, {"fingerprint": ""})):
        for start in range(0, len(pks), BATCH):
            rows.filter(pk__in=pks[start : start + BATCH]).update(**fields)


def mark_failures(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("evaluation", "Run").objects
    predictions = apps.get_model("evaluation", "Prediction").objects
    transcriptions = apps.get_model("evaluation", "Transcription").objects
    for pk, settings in list(runs.filter(source="model").values_list("pk", "settings")):
        review_calls(predictions.filter(run=pk), settings)
        if settings.get("reader"):
            read = transcriptions.filter(run=pk)
            review_calls(read, settings["reader"])
            # An answer about a text that was never read in full is kept, but not scored.
            for case_id, error in list(read.filter(state="failed").values_list("case_id", "error")):
                predictions.filter(run=pk, case_id=case_id).update(state="failed", error=error)
        failed = predictions.filter(run=pk, state="failed").count()
        runs.filter(pk=pk).exclude(finished_at=None).update(failed=failed)
    # Uploading a file with failed calls used to be the way to accept them.
    for pk in list(runs.filter(source="upload").values_list("pk", flat=True)):
        if failed := predictions.filter(run=pk, answer__isnull=True, reply=None).count():
            runs.filter(pk=pk).update(failed=failed, accepts_missing=True)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0003_failed_calls")]

    operations = [migrations.RunPython(mark_failures, migrations.RunPython.noop)]
