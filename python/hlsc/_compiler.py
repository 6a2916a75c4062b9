"""Running the compiler. compiler/tools/python.hpp describes what goes through the pipe."""

import functools
import hashlib
import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._errors import CompileError

EXECUTABLE = Path(__file__).parent / "bin" / "hlsc"
_SOURCE_READ = (4 << 20) + 1  # enough for the compiler to see that a file is too long


class Recipe(NamedTuple):
    """What to compile, for whichever machine."""

    path: str
    text: bytes
    options: tuple[str, ...]
    is_native: bool

    def key(self) -> str:
        """Names the result on this machine, apart from the imports."""
        words = [_compiler_hash(), self.processor(), self.path, *self.options]
        return hashlib.sha256(pack([self.text, *map(os.fsencode, words)])).hexdigest()

    def processor(self) -> str:
        return _processor() if self.is_native else ""


class Product(NamedTuple):
    warnings: bytes
    description: bytes
    code: bytes
    imports: Mapping[bytes, bytes]
    """Each file that was looked for, as `read_file` gave it."""

    def fields(self) -> list[bytes]:
        return [self.warnings, self.description, self.code, *_flatten(self.imports)]

    @classmethod
    def from_fields(cls, fields: list[bytes]) -> "Product":
        return cls(fields[0], fields[1], fields[2], dict(zip(fields[3::2], fields[4::2], strict=True)))


def _flatten(files: Mapping[bytes, bytes]) -> list[bytes]:
    return [field for pair in files.items() for field in pair]


def pack(fields: Iterable[bytes]) -> bytes:
    return b"".join(b"%d\n%s" % (len(field), field) for field in fields)


def unpack(message: bytes) -> list[bytes]:
    fields, at = [], 0
    while at < len(message):
        start = message.index(b"\n", at) + 1
        at = start + int(message[at:start])
        fields.append(message[start:at])
    return fields


def read_source(path: str | bytes) -> bytes:
    with open(path, "rb") as file:
        return file.read(_SOURCE_READ)


def read_file(path: bytes) -> bytes:
    """A plus sign and the text, or nothing."""
    try:
        return b"+" + read_source(path)
    except OSError:
        return b""


_processor = functools.cache(_native.processor)


@functools.cache
def _compiler_hash() -> str:
    return Path(__file__).with_name("compiler.sha256").read_text()


def run_compiler(recipe: Recipe, imports: Mapping[bytes, bytes]) -> Product:
    """`imports` stand in for the files on disk."""
    request = pack([recipe.processor().encode(), os.fsencode(recipe.path), b"+" + recipe.text, *_flatten(imports)])
    try:
        result = subprocess.run([EXECUTABLE, "python", "-", *recipe.options], input=request, capture_output=True)
    except (OSError, ValueError) as error:
        raise CompileError(f"cannot run the compiler: {error}") from error
    if result.returncode != 0:
        said = result.stderr.decode(errors="replace").rstrip()
        raise CompileError(said or f"the compiler ended with status {result.returncode}")
    return Product.from_fields([result.stderr, *unpack(result.stdout)])
