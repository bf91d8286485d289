"""The keyword arguments. Each is the command's option of the same name, with `_` for `-`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

StrPath = str | os.PathLike[str]
Strings = str | Iterable[str]
Paths = StrPath | Iterable[StrPath]

# Python keeps `for` and `from` for itself, and `--gpu` is given once for each GPU.
_OPTION_NAMES = {"for_tool": "for", "from_dialect": "from", "gpus": "gpu"}


class CommonOptions(TypedDict, total=False):
    fleet: Paths | None
    driver: str | None
    strict: bool
    allow: Strings | None
    deny: Strings | None


class ToolchainOptions(CommonOptions, total=False):
    for_tool: str | None
    compiler: StrPath | None
    compiler_version: int | str | None
    cuda_version: str | None
    cuda_path: StrPath | None
    rocm_version: str | None
    rocm_path: StrPath | None
    skip_unsupported: bool
    require: Strings | None
    within: str | None
    fallback: str | None


class ResolveOptions(ToolchainOptions, total=False):
    to: str | None
    from_dialect: str | None
    default: str | None
    gpus: Strings | None


class CoverOptions(ToolchainOptions, total=False):
    to: str | None
    exact: bool


class PlanOptions(ToolchainOptions, total=False):
    gpus: Strings | None
    build_dir: StrPath | None
    no_split: bool
    launcher: str | None


class InspectOptions(CommonOptions, total=False):
    gpus: Strings | None
    exclude: Strings | None
    baseline: StrPath | None
    policy: StrPath | None
    kernels: bool
    kernel: Strings | None


def as_words(value: Any) -> list[str]:
    """One value or several. A string is one, and is never taken apart."""
    if value is None:
        return []
    if isinstance(value, bytes | os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [str(value)]
    return [word for item in value for word in as_words(item)]


def as_flags(options: Mapping[str, Any], known: type) -> list[str]:
    flags = []
    for keyword, value in options.items():
        if keyword not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument {keyword!r}; there are {', '.join(known.__annotations__)}")
        flag = "--" + _OPTION_NAMES.get(keyword, keyword).replace("_", "-")
        if value is True:
            flags.append(flag)
        elif value is not False:
            flags.extend(f"{flag}={word}" for word in as_words(value))
    return flags
