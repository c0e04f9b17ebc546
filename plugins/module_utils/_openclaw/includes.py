"""A config made of several files: its merged value, and which file decides each key."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from .._errors import SandboxError
from .._json5.editor import REMOVE, Edits, KeyPath, edit, edited
from .._json5.parser import MAX_DEPTH, Json5Error, parse
from .values import dotted, get, same

INCLUDE = "$include"
MAX_INCLUDE_DEPTH = 10
MAX_INCLUSIONS = 2000
MAX_TOTAL_SIZE = 16 << 20


@dataclass(frozen=True)
class Source:
    text: str
    value: Any

    @classmethod
    def parse(cls, file: str, text: str) -> Source:
        try:
            return cls(text, parse(text).value)
        except Json5Error as error:
            raise SandboxError(f"{file}, {error}. Correct the file: it must be JSON5, saved as UTF-8.") from None


@dataclass(frozen=True)
class ConfigDocument:
    """`value` has its includes merged and its ${VAR} left as written."""

    file: str
    sources: Mapping[str, Source]
    value: dict[str, Any]

    @classmethod
    def load(cls, file: str, source: Callable[[str], Source]) -> ConfigDocument:
        resolver = _Resolver(source)
        value = resolver.value(resolver.top(file, ()), 0)
        if not isinstance(value, dict):
            raise SandboxError(f"{file}, line 1: the config must be an object, {{...}}. Correct the file.")
        return cls(file, resolver.sources, value)

    def edit(self, edits: Edits) -> ConfigDocument:
        """The config after `edits`, each made in the file that decides the key."""
        if not edits:
            return self
        per_file: dict[str, dict[KeyPath, Any]] = defaultdict(dict)
        for path, value in edits.items():
            for file, local_path, local_value in _Resolver(self.sources.__getitem__).locate(self.file, path, value):
                per_file[file][local_path] = local_value
        sources = dict(self.sources)
        for file, local in per_file.items():
            sources[file] = Source.parse(file, edit(sources[file].text, local))
        after = ConfigDocument.load(self.file, sources.__getitem__)
        if not same(after.value, edited(self.value, edits)):
            raise SandboxError(
                f"Changing {', '.join(map(dotted, edits))} in {', '.join(per_file)} would change other settings too. "
                "If that file is included in several places, give each place its own copy."
            )
        return after


class _Location(NamedTuple):
    """A value as one file holds it. `chain` lists the files that led to it, its own last."""

    chain: tuple[str, ...]
    path: KeyPath
    value: Any

    def child(self, key: str | int) -> _Location:
        return _Location(self.chain, (*self.path, key), self.value[key])


class _Resolver:
    def __init__(self, source: Callable[[str], Source]) -> None:
        self.source = source
        self.sources: dict[str, Source] = {}
        self.inclusions = self.size = 0

    def top(self, file: str, chain: tuple[str, ...]) -> _Location:
        if file in chain or len(chain) > MAX_INCLUDE_DEPTH:
            route = " -> ".join((*chain, file))
            raise SandboxError(f"{INCLUDE} goes in a circle or over {MAX_INCLUDE_DEPTH} deep: {route}. Shorten it.")
        if file not in self.sources:
            self.sources[file] = self.source(file)
        self.inclusions += 1
        self.size += len(self.sources[file].text)
        if self.inclusions > MAX_INCLUSIONS or self.size > MAX_TOTAL_SIZE:
            limits = f"{MAX_INCLUSIONS} inclusions or {MAX_TOTAL_SIZE >> 20} MiB"
            raise SandboxError(f"With {file}, the config passes {limits} in all. Include less.")
        return _Location((*chain, file), (), self.sources[file].value)

    def layers(self, location: _Location) -> list[_Location]:
        """The sites that merge into this one's value, the deciding one last."""
        if not isinstance(location.value, dict) or INCLUDE not in location.value:
            return [location]
        names = location.value[INCLUDE] if isinstance(location.value[INCLUDE], list) else [location.value[INCLUDE]]
        if not all(isinstance(name, str) and "\0" not in name for name in names):
            where = dotted((*location.path, INCLUDE))
            raise SandboxError(f"{location.chain[-1]}: {where} must be a path or a list of paths. Correct it.")
        files = [posixpath.normpath(posixpath.join(posixpath.dirname(location.chain[-1]), name)) for name in names]
        layers = [layer for file in files for layer in self.layers(self.top(file, location.chain))]
        if len(location.value) > 1 and layers and not isinstance(layers[-1].value, dict):
            raise SandboxError(f"{layers[-1].chain[-1]} has keys beside its {INCLUDE}. Make it an object.")
        return [*layers, location] if len(location.value) > 1 or not layers else layers

    def value(self, location: _Location, depth: int) -> Any:
        if not isinstance(location.value, (dict, list)):
            return location.value
        if depth >= MAX_DEPTH:
            raise SandboxError(f"With {location.chain[-1]}, the config nests over {MAX_DEPTH} levels deep. Flatten it.")
        return reduce(_merge, [self.own_value(layer, depth + 1) for layer in self.layers(location)])

    def own_value(self, location: _Location, depth: int) -> Any:
        def inner(key: str | int, value: Any) -> Any:
            return self.value(location.child(key), depth) if value and isinstance(value, (dict, list)) else value

        if isinstance(location.value, dict):
            return {key: inner(key, value) for key, value in location.value.items() if key != INCLUDE}
        return (
            [inner(*item) for item in enumerate(location.value)] if isinstance(location.value, list) else location.value
        )

    def locate(self, file: str, path: KeyPath, value: Any) -> list[tuple[str, KeyPath, Any]]:
        """The edits, file by file, that give `path` this value."""
        layers = self.layers(_Location((file,), (), self.source(file).value))
        holders: list[_Location] = []
        for depth, key in enumerate(path):
            holders = _children(layers, key)
            if not holders:
                return [(layers[-1].chain[-1], (*layers[-1].path, *path[depth:]), value)]
            layers = [layer for holder in holders for layer in self.layers(holder)]
        *earlier, last = holders
        # Arrays and objects add up across files, so the earlier files must let go of theirs.
        adds_up = value is REMOVE or isinstance(value, (dict, list))
        dropped = [(location.chain[-1], location.path, REMOVE) for location in earlier if adds_up]
        return [*dropped, (last.chain[-1], last.path, value)]


def _children(layers: list[_Location], key: str | int) -> list[_Location]:
    if isinstance(key, str):
        return [layer.child(key) for layer in layers if get(layer.value, key, default=REMOVE) is not REMOVE]
    for layer in layers:
        if isinstance(layer.value, list):
            if key < len(layer.value):
                return [layer.child(key)]
            key -= len(layer.value)
    return []


def _merge(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + later
    if isinstance(earlier, dict) and isinstance(later, dict):
        return {**earlier, **{key: _merge(earlier.get(key), value) for key, value in later.items()}}
    return later
