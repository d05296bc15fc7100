"""Numbers and times as people type them. Each parser raises `ValueError` with the cause and the remedy."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable

_DECIMAL = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_UNIT = re.compile(r"\s*(s|secs?|seconds?)$", re.IGNORECASE)

Marks = Callable[[], set[str]]


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """Which of "." and "," these numbers show to be a decimal mark."""
    clear = (text for text in map(_without_unit, texts) if not _MAYBE_THOUSANDS.fullmatch(text))
    return {mark for text in clear for mark in ".," if mark in text}


def parse_number(text: str, marks: Marks = set) -> float:
    """`marks` gives the `decimal_marks` of the same file, and is asked only about a number such as 1,250."""
    plain = _ascii(text)
    if not _DECIMAL.fullmatch(plain) or not math.isfinite(value := float(plain.replace(",", "."))):
        raise ValueError("is not a number; write it like 1250.5")
    if _MAYBE_THOUSANDS.fullmatch(plain) and (marks() != {","} if "," in plain else marks() == {","}):
        raise ValueError(f"could mean {value:g} or {value * 1000:.0f}; use decimal points and no thousands separators")
    return value


def parse_seconds(text: str, marks: Marks = set) -> float:
    """Seconds, m:ss or h:mm:ss."""
    plain = _without_unit(text)
    if clock := _CLOCK.fullmatch(plain):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    if not _DECIMAL.fullmatch(plain):
        raise ValueError("is not a time; write seconds, m:ss or h:mm:ss, like 90.5, 1:30.5 or 0:01:30.5")
    return parse_number(plain, marks)


def _without_unit(text: str) -> str:
    return _ascii(text) if text[-1:].isdigit() else _UNIT.sub("", _ascii(text))


def _ascii(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip()
