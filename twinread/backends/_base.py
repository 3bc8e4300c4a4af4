"""The interface of every back end, its replies and its errors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from twinread.backends._pictures import Picture
from twinread.backends._settings import ModelSettings
from twinread.errors import InputError, Message
from twinread.replies import answer_text
from twinread.text import replace_unstorable

_MAX_QUOTED = 300


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A model's reply. Its text can be stored in any database, and never contains the API key."""

    raw: str
    """The reply as the model wrote it."""
    reasoning: str = ""
    """The reasoning, if the server sent it separately."""
    cut_off: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    seconds: float = 0
    """The duration of the successful attempt, without earlier attempts or waits."""

    @property
    def text(self) -> str:
        """Return the answer without reasoning or code fences."""
        return answer_text(self.raw)


class ModelError(InputError):
    """A call gave no answer. `cause` is safe to show and to store."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


class ModelUnavailableError(ModelError):
    """Every call will fail until the settings or the server are fixed, so stop the job."""


class CallFailedError(ModelError):
    """This call failed, after any retries. Another, or the same one later, may succeed."""


class NoAnswerError(ModelError):
    """The model refused or gave an empty reply. `reply` is what came back."""

    def __init__(self, cause: Message, reply: Reply) -> None:
        super().__init__(cause)
        self.reply = reply


class BlockedError(NoAnswerError):
    """The service's content filter blocked the call, so the model's answer is unknown."""

    def __init__(self, detail: str) -> None:
        cause = Message("The service's content filter blocked the call: %(detail)s", detail=detail)
        super().__init__(cause, Reply(raw=""))


class Backend(ABC):
    """A model that threads can share. Use it in a `with` block."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    @property
    def threads(self) -> int:
        """Return how many concurrent callers keep the model busy."""
        return self.settings.concurrency

    @property
    def device(self) -> str:
        """Describe the hardware that runs a local model."""
        return ""

    @property
    def fingerprint(self) -> str:
        """Return a hash that changes with a local model's weights."""
        return ""

    def ask(self, prompt: str, image: Picture | bytes | None = None) -> Reply:
        """Call the model once. Raises a subclass of ModelError.

        `image` is a file's content, or a Picture to reuse for several calls. A truncated reply is
        returned with `cut_off` set.
        """
        picture = Picture.of(image, self.settings) if isinstance(image, bytes) else image
        reply = self._generate(replace_unstorable(prompt), picture)
        if not reply.text:
            cause = (
                cut_off_message(self.settings) if reply.cut_off else Message("The reply was empty.")
            )
            raise NoAnswerError(cause, reply)
        return reply

    @abstractmethod
    def _generate(self, prompt: str, picture: Picture | None) -> Reply: ...

    def close(self) -> None:  # noqa: B027  Not every back end holds something.
        """Release any connections or threads."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def cut_off_message(settings: ModelSettings) -> Message:
    return Message(
        "The reply was cut off before it ended. The limit is %(most)s tokens, including any "
        "reasoning. Raise --max-tokens or the server's context, or turn reasoning off.",
        most=settings.max_tokens,
    )


def timeout_error(settings: ModelSettings) -> CallFailedError:
    return CallFailedError(
        Message("The model did not reply within %(seconds)s s.", seconds=f"{settings.timeout:g}")
    )


def call_failed_error(error: Exception) -> CallFailedError:
    detail = shorten_for_message(str(error) or type(error).__name__)
    return CallFailedError(Message("The model failed: %(detail)s", detail=detail))


def shorten_for_message(text: str) -> str:
    """Return a server's or library's text as one short, printable line."""
    line = "".join(filter(str.isprintable, " ".join(text[: 10 * _MAX_QUOTED].split())))
    return line if len(line) <= _MAX_QUOTED else f"{line[:_MAX_QUOTED]}…"
