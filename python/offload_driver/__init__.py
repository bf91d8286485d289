"""Checks GPU architecture lists, plans compiles, and says where a package runs.

Each function runs the `offload-driver` command once, and returns its JSON as dataclasses. The keyword arguments are the
command's options. A refused input raises `Error`, and warnings go through `warnings`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ._command import Error, OffloadWarning, find_command, run
from ._options import (
    CoverOptions,
    InspectOptions,
    Paths,
    PlanOptions,
    ResolveOptions,
    Strings,
    StrPath,
    as_flags,
    as_words,
)
from ._results import (
    Change,
    Compiler,
    Diagnostic,
    File,
    FileVerdict,
    GpuChange,
    GpuVerdict,
    Host,
    Image,
    Inspection,
    Job,
    Kernel,
    KernelGroup,
    Loss,
    Package,
    PackageVerdict,
    Part,
    Plan,
    Resolution,
    ServedGpu,
    SizeChange,
    Target,
    Toolkit,
    Total,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Change",
    "Compiler",
    "Diagnostic",
    "Error",
    "File",
    "FileVerdict",
    "GpuChange",
    "GpuVerdict",
    "Host",
    "Image",
    "Inspection",
    "Job",
    "Kernel",
    "KernelGroup",
    "Loss",
    "OffloadWarning",
    "Package",
    "PackageVerdict",
    "Part",
    "Plan",
    "Resolution",
    "ServedGpu",
    "SizeChange",
    "Target",
    "Toolkit",
    "Total",
    "cover",
    "find_command",
    "inspect",
    "plan",
    "resolve",
]

_JSON = "--format=json"


def resolve(archs: Strings | None = None, **options: Unpack[ResolveOptions]) -> Resolution:
    """Checks a list in any tool's spelling, and prints it in the dialect `to`.

    Without a list it reads the variables, such as `TORCH_CUDA_ARCH_LIST`, and then `default`.
    """
    return run(Resolution, ["resolve", _JSON, *as_flags(options, ResolveOptions), *as_words(archs)])


def cover(gpus: Strings = (), **options: Unpack[CoverOptions]) -> Resolution:
    """The smallest list that serves these GPUs."""
    return run(Resolution, ["cover", _JSON, *as_flags(options, CoverOptions), "--", *as_words(gpus)])


def plan(args: Iterable[StrPath], **options: Unpack[PlanOptions]) -> Plan:
    """The defines and the jobs of a compiler's command line. Nothing is compiled."""
    if isinstance(args, str):
        raise TypeError("give the command line as a list of words")
    # With an option in second place, a first word such as `wrap` is not taken for a subcommand.
    return run(Plan, [_JSON, _JSON, *as_flags(options, PlanOptions), *as_words(args)])


def inspect(paths: Paths, **options: Unpack[InspectOptions]) -> Inspection:
    """The GPU code in files, packages or environments, and how it serves `gpus`.

    A GPU that is not served, or served worse than by `baseline`, raises nothing: see `Inspection.ok`.
    """
    words = ["inspect", _JSON, *as_flags(options, InspectOptions), "--", *as_words(paths)]
    return run(Inspection, words, verdict_codes={"gpu-not-served", "gpu-partly-served", "gpu-lost", "kernel-not-found"})
