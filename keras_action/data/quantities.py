"""Numbers and times as people type them. Each parser raises `ValueError` with the cause and the remedy."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable

_DECIMAL = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., ])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d+|(?<= \d{3}))")
_CLOCK = re.compile(r"(?:(\d{1,9}):(?=[0-5]?\d:))?(\d{1,9}):([0-5]\d(?:[.,]\d+)?)")
_UNIT = re.compile(r"(s|secs?|seconds?)$", re.IGNORECASE)

Marks = Callable[[], set[str]]


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """Which of "." and "," these numbers show to be a decimal mark, and "" if some are written without one."""
    clear = (text for text in map(_without_unit, texts) if text != "0" and not _MAYBE_THOUSANDS.fullmatch(text))
    return {mark for text in clear for mark in re.findall(r"[.,](?=\d+$)", text) or [""] * text.isdecimal()}


def parse_number(text: str, marks: Marks = set) -> float:
    """`marks` gives the `decimal_marks` of the same file, and is asked only about a number such as 1,250."""
    plain = _ascii(text)
    if grouped := _GROUPED.fullmatch(plain):
        plain = plain.replace(grouped["group"], "")
    if not _DECIMAL.fullmatch(plain) or not math.isfinite(value := float(plain.replace(",", "."))):
        raise ValueError("is not a number; write it like 1250.5")
    if _MAYBE_THOUSANDS.fullmatch(plain) and not _is_decimal(plain, marks()):
        raise ValueError(f"could have a decimal mark or a thousands separator; write {value:.4f} or {value * 1000:.0f}")
    return value


def parse_seconds(text: str, marks: Marks = set) -> float:
    """Seconds, m:ss or h:mm:ss."""
    if text.isdecimal() and len(text) < 10:
        return float(text)
    plain = _without_unit(text)
    if clock := _CLOCK.fullmatch(plain):
        return 3600 * float(clock[1] or 0) + 60 * float(clock[2]) + float(clock[3].replace(",", "."))
    if not (_DECIMAL.fullmatch(plain) or _GROUPED.fullmatch(plain)):
        raise ValueError("is not a time; write seconds, m:ss or h:mm:ss, like 90.5, 1:30.5 or 0:01:30.5")
    return parse_number(plain, marks)


def _is_decimal(number: str, marks: set[str]) -> bool:
    if "," in number:
        return marks - {""} == {","}
    # Whatever writes 10 for ten would not pad 1.2 to 1.200.
    return "." in marks or not ("," in marks or ("" in marks and number.endswith("0")))


def _without_unit(text: str) -> str:
    return _ascii(text) if text[-1:].isdigit() else _UNIT.sub("", _ascii(text)).rstrip()


def _ascii(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")).strip()
