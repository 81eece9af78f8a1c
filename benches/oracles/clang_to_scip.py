"""Writes a SCIP index of a C or C++ git checkout, from what libclang resolves.

Usage: clang_to_scip.py ROOT BUILD_DIR OUTPUT

BUILD_DIR holds compile_commands.json. This needs libclang 19 or later and its Python
binding: older versions cannot locate a token that is spelt in a macro's body.
"""

import ctypes
import functools
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from clang import cindex  # type: ignore[import-not-found]

DEFINITION = 0x1
FORWARD_DEFINITION = 0x40
UTF8 = 1

Kind = cindex.CursorKind
FUNCTIONS = {
    Kind.FUNCTION_DECL,
    Kind.FUNCTION_TEMPLATE,
    Kind.CXX_METHOD,
    Kind.CONSTRUCTOR,
    Kind.DESTRUCTOR,
    Kind.CONVERSION_FUNCTION,
}
RECORDS = {
    Kind.STRUCT_DECL,
    Kind.UNION_DECL,
    Kind.CLASS_DECL,
    Kind.CLASS_TEMPLATE,
    Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
}
TYPES = RECORDS | {Kind.ENUM_DECL, Kind.TYPEDEF_DECL, Kind.TYPE_ALIAS_DECL}
SUFFIXES = {
    **dict.fromkeys(FUNCTIONS, "()."),
    **dict.fromkeys(TYPES, "#"),
    **dict.fromkeys([Kind.FIELD_DECL, Kind.VAR_DECL, Kind.ENUM_CONSTANT_DECL], "."),
    **dict.fromkeys([Kind.NAMESPACE, Kind.NAMESPACE_ALIAS], "/"),
    Kind.MACRO_DEFINITION: "!",
}
REFERENCES = {
    Kind.DECL_REF_EXPR,
    Kind.MEMBER_REF_EXPR,
    Kind.MEMBER_REF,
    Kind.TYPE_REF,
    Kind.TEMPLATE_REF,
    Kind.NAMESPACE_REF,
    Kind.MACRO_INSTANTIATION,
}
IDENTIFIER = re.compile(rb"[\w$\x80-\xff]+")


class Token(NamedTuple):
    path: str
    line: int
    column: int
    name: bytes


class Target(NamedTuple):
    """What a reference names. Locals have an empty symbol."""

    symbol: str
    token: Token | None


@functools.cache
def source(path: str) -> bytes:
    return Path(path).read_bytes()


@functools.cache
def real_path(directory: str, path: str) -> str:
    return os.path.realpath(os.path.join(directory, path))


def kind_of(cursor: cindex.Cursor) -> cindex.CursorKind:
    try:
        return cursor.kind
    except ValueError:  # The binding lacks some of the library's kinds.
        return Kind.UNEXPOSED_EXPR


def name_of(declaration: cindex.Cursor) -> str:
    # A class template's constructor is spelt `Foo<T>`.
    return str(declaration.spelling).partition("<")[0]


def token_at(cursor: cindex.Cursor, name: str) -> Token | None:
    """Returns the token where the cursor is spelt, if its text is `name`."""
    file = cindex.c_object_p()
    line, column, offset = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint()
    # The binding only offers the place where a macro is expanded.
    results = map(ctypes.byref, (file, line, column, offset))
    cindex.conf.lib.clang_getSpellingLocation(cursor.location, *results)
    if not file:
        return None
    path = real_path(os.getcwd(), cindex.File(file).name)
    word = IDENTIFIER.match(source(path), offset.value)
    if not word or word[0] != name.encode():
        return None
    return Token(path, line.value - 1, column.value - 1, word[0])


def symbol_of(declaration: cindex.Cursor) -> str:
    kind = kind_of(declaration)
    if kind not in SUFFIXES:
        return ""
    if kind == Kind.VAR_DECL and kind_of(declaration.semantic_parent) in FUNCTIONS:
        return ""
    usr = declaration.get_usr().replace("`", "``")
    return usr and f"clang . . . `{usr}`/{name_of(declaration)}{SUFFIXES[kind]}"


def is_forward(declaration: cindex.Cursor) -> bool:
    if declaration.is_definition():
        return False
    if declaration.kind == Kind.VAR_DECL:
        # C's `int x;` is only a tentative definition to clang.
        is_extern = declaration.storage_class == cindex.StorageClass.EXTERN
        return bool(is_extern or kind_of(declaration.semantic_parent) in RECORDS)
    return declaration.kind in FUNCTIONS | RECORDS | {Kind.ENUM_DECL}


class Indexer:
    def __init__(self, files: set[str]) -> None:
        self.files = files
        self.seen: set[tuple[str, int, int, str]] = set()
        self.definitions: dict[Token, dict[str, int]] = defaultdict(dict)
        self.references: dict[Token, set[Target]] = defaultdict(set)

    def add_unit(self, unit: cindex.TranslationUnit) -> None:
        directory = os.getcwd()
        for top in unit.cursor.get_children():
            place = top.location
            path = real_path(directory, place.file.name) if place.file else ""
            if path not in self.files:
                continue
            # Walking a header again for each file that includes it is slow.
            key = (path, place.offset, top.extent.end.offset, top.get_usr())
            if key in self.seen:
                continue
            self.seen.add(key)
            stack = [top]
            while stack:
                cursor = stack.pop()
                stack.extend(cursor.get_children())
                kind = kind_of(cursor)
                if kind in SUFFIXES:
                    self.add_definition(cursor)
                elif kind in REFERENCES:
                    self.add_reference(cursor)

    def add_definition(self, cursor: cindex.Cursor) -> None:
        symbol = symbol_of(cursor)
        if symbol and (token := token_at(cursor, name_of(cursor))):
            forward = FORWARD_DEFINITION if is_forward(cursor) else 0
            self.definitions[token][symbol] = DEFINITION | forward

    def add_reference(self, cursor: cindex.Cursor) -> None:
        target = cursor.referenced
        if target is not None and kind_of(target) == Kind.TYPE_ALIAS_TEMPLATE_DECL:
            # The template is located at `using`, and the alias in it at the name.
            aliases = (c for c in target.get_children() if kind_of(c) in TYPES)
            target = next(aliases, None)
        if target is None:
            return
        name = name_of(target)
        if token := token_at(cursor, name):
            found = Target(symbol_of(target), token_at(target, name))
            self.references[token].add(found)

    def as_written(self, target: Target) -> str:
        """Maps an instantiation to its template, which is declared at the same token."""
        if not target.symbol or not target.token:
            return target.symbol
        if target.token.path not in self.files:
            # Outside headers are not walked, so one instantiation stands for all.
            self.definitions.setdefault(target.token, {target.symbol: DEFINITION})
        written = self.definitions.get(target.token, {})
        return next(iter(written)) if len(written) == 1 else target.symbol

    def occurrences(self) -> list[tuple[Token, str, int]]:
        found = [
            (token, symbol, roles) for token, symbols in self.definitions.items() for symbol, roles in symbols.items()
        ]
        for token, targets in self.references.items():
            ordered = sorted(targets, key=lambda target: target.symbol)
            symbol, *others = {self.as_written(target) for target in ordered}
            # A token in a macro can mean something else in each expansion.
            if symbol and not others and token not in self.definitions:
                found.append((token, symbol, 0))
        return sorted(item for item in found if item[0].path in self.files)


def varint(value: int) -> bytes:
    if value < 0x80:
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def encode(root: Path, occurrences: list[tuple[Token, str, int]]) -> bytes:
    """Returns an Index message. The field numbers are those of scip.proto."""
    documents: dict[str, list[bytes]] = defaultdict(list)
    for token, symbol, roles in occurrences:
        span = (token.line, token.column, token.column + len(token.name))
        packed = b"".join(map(varint, span))
        occurrence = field(1, packed) + field(2, symbol) + field(3, roles)
        documents[token.path].append(field(2, occurrence))
    tool = field(1, "clang_to_scip")
    index = [field(1, field(2, tool) + field(3, root.as_uri()) + field(4, UTF8))]
    for path, fields in documents.items():
        relative = Path(path).relative_to(root).as_posix()
        index.append(field(2, field(1, relative) + b"".join(fields) + field(6, UTF8)))
    return b"".join(index)


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    root, build, output = (Path(argument).resolve() for argument in sys.argv[1:])
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=root, text=True)
    indexer = Indexer({str(root / path) for path in tracked.split("\0") if path})
    clang = cindex.Index.create()
    database = cindex.CompilationDatabase.fromDirectory(str(build))
    with_macros = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
    for command in database.getAllCompileCommands():
        os.chdir(command.directory)
        # With -Werror, clang's warnings would stop code that another compiler accepts.
        arguments = ["-w", *list(command.arguments)[1:]]
        unit = clang.parse(None, arguments, options=with_macros)
        for diagnostic in unit.diagnostics:
            print(diagnostic.format(), file=sys.stderr)
        indexer.add_unit(unit)
    output.write_bytes(encode(root, indexer.occurrences()))


if __name__ == "__main__":
    main()
