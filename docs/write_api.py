"""Write api.md from the public names' signatures and summaries: python docs/write_api.py"""

import inspect
import re
from pathlib import Path

import keras_action as ka

INTRO = """# API reference

Every public name, with the first line of its docstring. `help(name)` describes the arguments, and
`keras-action COMMAND --help` the options. `python docs/write_api.py` writes this page.
"""


def signature(function, bound: bool = False) -> str:
    parameters = list(inspect.signature(function).parameters.values())[bound:]
    text = str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters]))
    return re.sub(r"<(factory|function .*? at \w+)>", "...", text)


def entry(name: str, arguments: str, thing, indent: str = "") -> str:
    summary = " ".join((thing.__doc__ or "").strip().partition("\n\n")[0].split())
    generated = summary.startswith((f"{name.rpartition('.')[2]}(", "Attributes:", "Args:"))
    return f"{indent}- `{name}{arguments}`" + ("" if generated or not summary else f": {summary}")


def entries(name: str, thing) -> list[str]:
    if isinstance(thing, ka.zoo.Architecture):
        return [f"- `{name}(...)`"]
    if not inspect.isclass(thing):
        return [entry(name, signature(thing), thing)] if callable(thing) else [f"- `{name}`"]
    plain = issubclass(thing, Exception) or hasattr(thing, "model_fields")
    lines = [entry(name, "" if plain else signature(thing), thing)]
    for attribute, member in vars(thing).items():
        method = getattr(member, "__func__", member)
        if inspect.isfunction(method) and method.__doc__ and (attribute == "__call__" or attribute[0] != "_"):
            lines.append(entry(f".{attribute}", signature(method, not isinstance(member, staticmethod)), method, "  "))
    return lines


def page() -> str:
    lines = [INTRO]
    for prefix, module in {
        "ka": ka,
        **{f"ka.{n}": getattr(ka, n) for n in ("data", "zoo", "layers", "localization")},
    }.items():
        lines.append(f"## {prefix}\n")
        for name in sorted(module.__all__, key=str.lower):
            if not inspect.ismodule(thing := getattr(module, name)):
                lines += entries(name, thing)
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
