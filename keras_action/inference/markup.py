"""HTML in which users' text stays text."""

import base64
import html
import re
from collections.abc import Iterable, Sequence
from typing import Any

# Controls, line breaks, surrogates, and the overrides that would reverse the text around a name.
_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Html(str):
    """Text that is markup already. Everything else is escaped."""


def plain(value: object) -> str:
    """On one line, with control characters and a file name's stray bytes spelled out."""
    return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def tag(name: str, *children: Any, **attributes: Any) -> Html:
    """Children that are None are left out. `class_` is `class`."""
    opening = "".join(f' {key.rstrip("_")}="{html.escape(str(value))}"' for key, value in attributes.items())
    inside = "".join(c if isinstance(c, Html) else html.escape(plain(c)) for c in children if c is not None)
    return Html(f"<{name}{opening}>" if name == "img" else f"<{name}{opening}>{inside}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], **attributes: Any) -> Html:
    head = tag("thead", tag("tr", *(tag("th", title) for title in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("table", head, body, **attributes)


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def fragment(*children: Any, class_: str = "") -> Html:
    """For a notebook, which would otherwise take a name between two "$" for a formula."""
    return tag("div", *children, class_=f"{class_} tex2jax_ignore mathjax_ignore".strip())
