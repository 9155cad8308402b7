"""What calls give back."""

import base64
import enum
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from . import _native


class Outcome(str, enum.Enum):
    """Why a call ended. Each equals its name in lower case."""

    EXITED = "exited"
    TIMED_OUT = "timed_out"
    OUT_OF_MEMORY = "out_of_memory"
    CANCELLED = "cancelled"
    CRASHED = "crashed"
    DENIED = "denied"
    NO_RUNTIME = "no_runtime"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Image:
    """A PNG or JPEG file that a call wrote, or an image in its value, which has no path."""

    path: str | None
    mime_type: str
    data: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        """Its content in base64."""
        return base64.b64encode(self.data).decode()


@dataclass(frozen=True)
class Reply:
    """The answer to a model's tool call."""

    text: str
    is_error: bool
    images: list[Image]


@dataclass(frozen=True)
class Output:
    """A piece of a running guest's output. `text` never ends in the middle of a character."""

    stream: Literal["stdout", "stderr"]
    text: str
    data: bytes


@dataclass(frozen=True)
class Change:
    """A pending change to an overlay. A commit leaves out one whose `flaw` is "unfinished"."""

    path: str
    kind: str
    flaw: str | None


class Result:
    """How a run or an evaluation ended. It can be pickled."""

    def __init__(self, ended: _native.Ended) -> None:
        self._ended = ended

    @property
    def ok(self) -> bool:
        """Whether the code ran to its end and exited with 0."""
        return self._ended.ok

    @property
    def exit_code(self) -> int:
        """The program's own code, or that of its outcome."""
        return self._ended.exit_code

    @property
    def outcome(self) -> Outcome:
        """Why it ended. A program that raised an exception has exited, with 1."""
        return Outcome(self._ended.outcome)

    @property
    def stdout(self) -> str:
        """Standard output, with invalid UTF-8 replaced."""
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        """Standard error, with invalid UTF-8 replaced."""
        return self.stderr_bytes.decode(errors="replace")

    @property
    def stdout_bytes(self) -> bytes:
        """Standard output, exactly."""
        return self._ended.stdout

    @property
    def stderr_bytes(self) -> bytes:
        """Standard error, exactly."""
        return self._ended.stderr

    @property
    def truncated(self) -> bool:
        """Whether the output limit cut the middle of a stream."""
        return self._ended.truncated

    @cached_property
    def value(self) -> Any:
        """An evaluation's last expression. None if there is none."""
        return self._ended.value

    @property
    def value_is_printed(self) -> bool:
        """Whether the value could not cross, so that `value` is its printed form."""
        return self._ended.value_is_printed

    @property
    def error(self) -> str | None:
        """What made an evaluation fail, in a line. The traceback is in `stderr`."""
        return self._ended.error

    @property
    def session_reset(self) -> bool:
        """Whether the session lost its variables, during this call or since the last."""
        return self._ended.session_reset

    @property
    def duration(self) -> float:
        """Seconds, not counting time in a queue."""
        return self._ended.duration

    @property
    def engine(self) -> str:
        """The engine that ran it. Empty if none did."""
        return self._ended.engine

    @property
    def text(self) -> str:
        """The outcome, value and output, cut to fit a model's context."""
        return self._reply.text

    @property
    def images(self) -> list[Image]:
        """The images that it wrote or showed."""
        return self._reply.images

    @cached_property
    def _reply(self) -> Reply:
        return reply_of(self._ended.reply)

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (_Copied(self._ended),)

    def __repr__(self) -> str:
        shown = ("outcome", "exit_code", "value", "error", "stdout", "stderr")
        fields = ((name, getattr(self, name)) for name in shown)
        texts = (f"{name}={value!r:.200}" for name, value in fields if value not in (None, ""))
        return f"Result({', '.join(texts)})"


class _Copied:
    """The attributes of a native result, in a form that pickle takes."""

    NAMES = [name for name in dir(_native.Ended) if not name.startswith("_")]

    def __init__(self, ended: _native.Ended) -> None:
        vars(self).update((name, getattr(ended, name)) for name in self.NAMES)


def reply_of(parts: "_native._ReplyParts") -> Reply:
    text, is_error, images = parts
    return Reply(text, is_error, [Image(*image) for image in images])
