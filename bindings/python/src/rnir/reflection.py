"""The types of what `rnir.reflect` returns, which is the JSON of `rnir reflect --json`."""

from typing import TypedDict


class _Named(TypedDict):
    name: str | None
    type: str


class Field(_Named, total=False):
    """A variable or a member of a struct. It has only the keys that apply."""

    array: list[int | None]
    offset: int
    size: int
    array_stride: int
    matrix_stride: int
    row_major: bool
    location: int
    built_in: str
    members: list["Field"]


class _Attachment(Field, total=False):
    input_attachment_index: int


class Binding(_Attachment):
    """A descriptor, or an array of them."""

    set: int
    binding: int
    kind: str
    count: int | None
    used: bool
    writable: bool


class _BlendSource(Field, total=False):
    index: int


class Port(_BlendSource):
    """An input or output of a stage."""

    component: int
    qualifiers: list[str]
    used: bool


class SpecConstant(_Named):
    """A scalar that the pipeline may set. A default that is not finite is `None`."""

    id: int
    default: bool | int | float | None


class _Workgroups(TypedDict, total=False):
    workgroup_size: list[int]
    workgroup_size_ids: list[int | None]


class EntryPoint(_Workgroups):
    """What a pipeline must give to one entry point, and gets from it."""

    name: str
    stage: str
    bindings: list[Binding]
    push_constants: list[Field]
    inputs: list[Port]
    outputs: list[Port]
    spec_constants: list[SpecConstant]


class Reflection(TypedDict):
    """The interfaces of a shader."""

    entry_points: list[EntryPoint]
