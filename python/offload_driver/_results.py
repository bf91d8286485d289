"""The command's JSON as dataclasses. `offload-driver generate schema` describes each field."""

from dataclasses import dataclass, field, fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

Result = TypeVar("Result")


@dataclass(frozen=True)
class Diagnostic:
    severity: str
    code: str
    message: str
    help: str | None
    origin: str | None
    related: list[str]

    def __str__(self) -> str:
        helps = [f" = help: {line}" for line in (self.help or "").splitlines()]
        return "\n".join([f"{self.severity}[{self.code}]: {self.message}", *helps])


@dataclass(frozen=True)
class Compiler:
    vendor: str
    kind: str
    version: str | None
    path: str | None


@dataclass(frozen=True)
class Toolkit:
    """A CUDA or ROCm. One that is only assumed has no `path`."""

    version: str | None
    path: str | None
    releases: list[str] = field(default_factory=list)
    """With a range: every release that the list was checked against."""


@dataclass(frozen=True)
class Target:
    arch: str
    vendor: str
    virtual: str | None
    machine_code: bool
    ptx: bool
    lto: bool
    defines: dict[str, str]


@dataclass(frozen=True)
class GpuVerdict:
    gpu: str
    name: str
    driver: str | None
    verdict: str
    reason: str
    help: str | None


@dataclass(frozen=True)
class CheckedList:
    """A list, and what it was checked against."""

    targets: list[Target]
    compilers: list[Compiler]
    cuda: Toolkit | None
    rocm: Toolkit | None
    gpus: list[GpuVerdict]
    diagnostics: list[Diagnostic]


@dataclass(frozen=True)
class Resolution(CheckedList):
    """`output` is the list as one line in the dialect that was asked for, and `words` are its items or flags."""

    output: str
    words: list[str]


@dataclass(frozen=True)
class Host:
    vendor: str
    defines: dict[str, str]


@dataclass(frozen=True)
class Job:
    kind: str
    tool: str
    arch: str | None
    argv: list[str]
    env: dict[str, str]
    inputs: list[str]
    outputs: list[str]
    depfile: str | None


@dataclass(frozen=True)
class Plan(CheckedList):
    hosts: list[Host]
    jobs: list[Job]


@dataclass(frozen=True)
class Image:
    arch: str
    kind: str
    count: int
    bytes: int
    relocatable: bool
    ptx_isa: str | None
    code_object_version: int | None


@dataclass(frozen=True)
class FileVerdict:
    gpu: str
    verdict: str
    native: int
    jit: int
    missing: int


@dataclass(frozen=True)
class File:
    path: str
    whole: bool
    images: list[Image]
    gpus: list[FileVerdict]


@dataclass(frozen=True)
class Total:
    arch: str
    kind: str
    count: int
    bytes: int
    compressed_bytes: int
    uncompressed_bytes: int


@dataclass(frozen=True)
class ServedGpu:
    gpu: str
    verdict: str
    minimum_driver: str | None


@dataclass(frozen=True)
class Part:
    file: str
    namespace: str | None
    own: bool
    kernels: int
    unread: int
    verdict: str
    excuse: str | None


@dataclass(frozen=True)
class PackageVerdict(GpuVerdict):
    decided_by: str | None
    extras_missing: int
    parts: list[Part]
    chain: list[str]
    policy: str | None


@dataclass(frozen=True)
class KernelGroup:
    file: str
    native: str
    native_driver: str | None
    jit: str
    jit_driver: str | None
    exact: bool
    unread: int
    ids: str


@dataclass(frozen=True)
class Package:
    name: str
    version: str | None
    path: str
    cpu: str | None
    system: str | None
    whole: bool
    minimum_driver: str | None
    totals: list[Total]
    serves: list[ServedGpu]
    gpus: list[PackageVerdict]
    kernel_groups: list[KernelGroup]


@dataclass(frozen=True)
class Kernel:
    name: str
    symbol: str
    path: str
    archs: list[str]
    bytes: int
    missing: list[str]


@dataclass(frozen=True)
class Loss:
    file: str
    namespace: str | None
    kernels: int
    before: str
    now: str


@dataclass(frozen=True)
class GpuChange:
    gpu: str
    before: str
    now: str
    parts: list[Loss]


@dataclass(frozen=True)
class SizeChange:
    arch: str
    before: int
    now: int


@dataclass(frozen=True)
class Change:
    package: str
    baseline_version: str | None
    baseline_minimum_driver: str | None
    gained: list[GpuChange]
    lost: list[GpuChange]
    vanished: list[str]
    sizes: list[SizeChange]


@dataclass(frozen=True)
class Inspection:
    packages: list[Package]
    files: list[File]
    gpus: list[GpuVerdict]
    kernels: list[Kernel]
    changes: list[Change]
    diagnostics: list[Diagnostic]

    @property
    def ok(self) -> bool:
        """Whether the command exits with 0: every GPU is served, and none worse than by the baseline."""
        return all(found.severity != "error" for found in self.diagnostics)


def from_json(kind: type[Result], value: Any) -> Result:
    result: Result = _convert(kind, value)
    return result


def _convert(kind: Any, value: Any) -> Any:
    if get_origin(kind) is list:
        # The JSON leaves out a list that was not asked for.
        return [_convert(get_args(kind)[0], item) for item in value or []]
    if get_origin(kind) is UnionType:
        return None if value is None else _convert(get_args(kind)[0], value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{part.name: _convert(part.type, value.get(part.name)) for part in fields(kind)})
    return value
