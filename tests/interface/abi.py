#!/usr/bin/env python3
"""abi.py HEADER LIBRARY: prints each fact that a compiled program may rely on, one to a line.

Clang lists the declarations, and a program written from them prints the numbers. Reserved fields
are left out, so that a later release may give them a meaning.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any


def output_of(*command: str, source: str | None = None) -> str:
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def printing(text: str, *numbers: str) -> str:
    arguments = "".join(f", (long long)({number})" for number in numbers)
    return f'printf("{text}\\n"{arguments});'


def describe(declaration: dict[str, Any]) -> Iterator[str]:
    """Yields C statements that print the declaration's facts."""
    kind, name = declaration["kind"], declaration.get("name", "")
    members = declaration.get("inner", [])
    if kind == "EnumDecl":
        for member in members:
            if member.get("name", "").startswith("PARPRIM_"):
                yield printing(f"constant {member['name']} = %lld", member["name"])
    elif not name.startswith("parprim_"):
        return
    elif kind == "RecordDecl":
        struct = f"struct {name}"
        yield printing(
            f"{struct}: %lld bytes, aligned to %lld", f"sizeof({struct})", f"_Alignof({struct})"
        )
        for member in members:
            if member["kind"] == "FieldDecl" and member["name"] != "reserved":
                field = f"field {name}.{member['name']}: {member['type']['qualType']}"
                yield printing(f"{field} at %lld", f"offsetof({struct}, {member['name']})")
    else:
        word = "function" if kind == "FunctionDecl" else "type"
        yield printing(f"{word} {name}: {declaration['type']['qualType']}")


def describe_macros(header: str) -> Iterator[str]:
    definitions = output_of("clang", "-dM", "-E", header)
    for name, parameters in re.findall(r"#define (parprim_\w+)\((.*?)\)", definitions):
        yield printing(f"macro {name}: {parameters.count(',') + 1} arguments")
    for name in re.findall(r"#define (PARPRIM_\w*GPU)\(", definitions):
        yield printing(f"constant {name}(1) = %lld", f"{name}(1)")


def header_facts(header: str) -> list[str]:
    tree = json.loads(output_of("clang", "-fsyntax-only", "-Xclang", "-ast-dump=json", header))
    statements = [line for declaration in tree["inner"] for line in describe(declaration)]
    statements += describe_macros(header)
    source = "#include <stdio.h>\nint main(void) {" + "\n".join(statements) + "}"
    with tempfile.TemporaryDirectory() as folder:
        output_of("clang", "-include", header, "-xc", "-", "-o", f"{folder}/facts", source=source)
        return output_of(f"{folder}/facts").splitlines()


def library_facts(library: str) -> list[str]:
    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    names = re.findall(r"SONAME +(\S+)", output_of("objdump", "--private-headers", library))
    return [f"symbol {symbol}" for symbol in symbols] + [f"soname {name}" for name in names]


if __name__ == "__main__":
    header, library = sys.argv[1:]
    print("\n".join(sorted(header_facts(header) + library_facts(library))))
