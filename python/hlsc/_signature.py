"""An algorithm's parameters, as Python's help shows them."""

import inspect
import keyword
import textwrap
from collections.abc import Mapping
from typing import Any, Literal, TypedDict


class Dimension(TypedDict):
    name: str
    is_demanded: bool


class Parameter(TypedDict):
    name: str
    kind: Literal["scalar", "input", "output"]
    type: str
    dimensions: list[Dimension]
    lowest: str | None
    highest: str | None
    documentation: str


class Algorithm(TypedDict):
    name: str
    documentation: str
    parameters: list[Parameter]


class _Shown(str):
    """Shown without quotes."""

    __repr__ = str.__str__


def _declared(parameter: Parameter) -> str:
    if parameter["kind"] != "scalar":
        return f"{parameter['type']}[{', '.join(dimension['name'] for dimension in parameter['dimensions'])}]"
    limits = f" in {parameter['lowest']}..={parameter['highest']}" if parameter["lowest"] else ""
    return parameter["type"] + limits


def signature_of(algorithm: Algorithm, defaults: Mapping[str, Any]) -> inspect.Signature:
    parameters: list[inspect.Parameter] = []
    names = {parameter["name"] for parameter in algorithm["parameters"]}
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    for parameter in algorithm["parameters"]:
        name = parameter["name"]
        default = None if parameter["kind"] == "output" else defaults.get(name, inspect.Parameter.empty)
        if default is inspect.Parameter.empty and parameters and parameters[-1].default is not default:
            default = _Shown("<required>")  # Python wants a default after a default
        while keyword.iskeyword(name) or (name != parameter["name"] and name in names):
            name += "_"
        parameters.append(inspect.Parameter(name, kind, default=default, annotation=_Shown(_declared(parameter))))
    if "stream" not in names:
        parameters.append(inspect.Parameter("stream", inspect.Parameter.KEYWORD_ONLY, default=None))
    return inspect.Signature(parameters)


def docstring_of(algorithm: Algorithm) -> str:
    lines = [algorithm["documentation"], ""] if algorithm["documentation"] else []
    for heading, kinds in (("Parameters", ("scalar", "input")), ("Returns", ("output",))):
        lines += [heading, "-" * len(heading)]
        for parameter in (p for p in algorithm["parameters"] if p["kind"] in kinds):
            order = " ".join(dimension["name"] for dimension in reversed(parameter["dimensions"]))
            lines.append(
                f"{parameter['name']} : {_declared(parameter)}" + (f', with the axes "{order}"' if order else "")
            )
            lines += textwrap.indent(parameter["documentation"], "    ").splitlines()
        lines.append("")
    return "\n".join(lines)
