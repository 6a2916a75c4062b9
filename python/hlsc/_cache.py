"""Compiled programs on disk. An entry appears whole or not at all, and one that is damaged is compiled again."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ._compiler import Product, Recipe, pack, read_file, run_compiler, unpack

_MOST_ENTRIES = 1000
_CHECKSUM_BYTES = 32


def _folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "hlsc", "python")
    return Path(os.environ.get("HLSC_CACHE_DIR") or default)


def _checksum(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).digest()


def _load(path: Path) -> Product | None:
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    checksum, body = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    if checksum != _checksum(path, body):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return Product.from_fields(unpack(body))


def _store(path: Path, product: Product) -> None:
    body = pack(product.fields())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(_checksum(path, body) + body)
        os.replace(Path(scratch, path.name), path)
    entries = list(path.parent.glob("*.hlsc"))
    if len(entries) > _MOST_ENTRIES:
        for stale in sorted(entries, key=os.path.getmtime)[:-_MOST_ENTRIES]:
            stale.unlink(missing_ok=True)


def compiled(recipe: Recipe, imports: Mapping[bytes, bytes]) -> Product:
    """From the cache, if its imports are the same still. `imports` stand in for the files on disk."""
    path = _folder() / f"{recipe.key()}.hlsc"
    product = _load(path)
    if product and all(
        text == (imports[name] if name in imports else read_file(name)) for name, text in product.imports.items()
    ):
        return product
    product = run_compiler(recipe, imports)
    with contextlib.suppress(OSError):  # without a cache it is only slower
        _store(path, product)
    return product
