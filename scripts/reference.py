#!/usr/bin/python3
"""Writes the reference pages and the man page from a build. With --check, fails if they differ."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SPATE_BUILD", ROOT / "build"))
NOTICE = "scripts/reference.py writes this page from the binaries."


@dataclass
class Subcommand:
    name: str
    operands: str
    summary: str
    flags: list[tuple[str, str]]
    examples: list[str]


def help_of(*words: str) -> str:
    command = [str(BUILD / "bin/spate"), *words, "--help"]
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C.UTF-8"})


def subcommands() -> Iterator[Subcommand]:
    for name, summary in re.findall(r"^  ([a-z0-9]+)  +(.*)", help_of(), re.MULTILINE):
        usage, _, rest = help_of(name).partition("Application Options:\n")
        flags, _, examples = rest.partition("Examples:\n")
        yield Subcommand(
            name,
            usage.splitlines()[1].partition("]")[2].strip(),
            summary,
            re.findall(r"^  ((?:-., )?\S+) +(.*)", flags, re.MULTILINE),
            [line.strip() for line in examples.strip().splitlines()],
        )


def table(*rows: tuple[str, ...]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    lines.insert(1, " | ".join("---" for _ in rows[0]))
    return "".join(f"| {line} |\n" for line in lines)


def flags_page(commands: list[Subcommand]) -> Iterator[str]:
    yield f"# Flags\n\n{NOTICE} [The command](command.md) has the rules that they share.\n"
    for each in commands:
        yield f"## spate {each.name} {each.operands}".strip() + f"\n\n{each.summary}.\n"
        yield table(("Flag", "Meaning"), *((f"`{flag}`", text) for flag, text in each.flags))


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + escaped.replace("|", r"|\:")  # a long list of choices may break there


def man_page(commands: list[Subcommand]) -> Iterator[str]:
    yield f'.\\" {NOTICE}\n.TH SPATE 1\n.ad l\n.SH NAME'
    yield r"spate \- image, raster and signal filters and solvers, on CUDA or the CPU"
    yield '.SH SYNOPSIS\n.B spate\n.IR SUBCOMMAND " " IN " " OUT " [" OPTION ...]'
    yield ".SH DESCRIPTION\nIN is a file or a folder, whose tree OUT then mirrors."
    yield "An output appears whole or not at all. One that exists is skipped, so a rerun resumes."
    yield "Under mpirun,\n.B spate\\-mpi\ntakes the same words and shares out the files."
    yield ".SH SUBCOMMANDS"
    for each in commands:
        yield f".SS {each.name} {each.operands}\n{roff(each.summary)}."
        yield from (f".TP\n.B {roff(flag)}\n{roff(text)}" for flag, text in each.flags)
        yield from (".PP\n.EX", *map(roff, each.examples), ".EE")
    yield '.SH "EXIT STATUS"\n0 if all inputs were done or skipped, 1 if some failed, 2 for misuse.'
    yield '.SH "SEE ALSO"\n.BR gst\\-launch\\-1.0 (1),\nand the manual in share/doc/spate.\n'


def shown(value: Any) -> str:
    if isinstance(value, float):
        return "auto" if value == float("inf") else f"{value:.7g}"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(getattr(value, "value_nick", value))


def property_row(element: Any, spec: Any) -> tuple[str, ...]:
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return f"`{spec.name}`", "", "", "read-only", spec.blurb
    value, values = element.get_property(spec.name), ""
    if hasattr(value, "value_nick"):
        values = ", ".join(map(shown, type(value).__enum_values__.values()))
    elif hasattr(spec, "minimum"):
        values = f"{shown(spec.minimum)} to {shown(spec.maximum)}".replace("-auto", "any")
    when = "stopped" if spec.flags & Gst.PARAM_MUTABLE_READY else "playing"
    return f"`{spec.name}`", values.replace("to auto", "or more"), shown(value), when, spec.blurb


def property_table(title: str, owner: Any) -> str:
    ours = [s for s in owner.list_properties() if s.owner_type.name.startswith("GstSpate")]
    heading = (title, "Values", "Default", "Set while", "Meaning")
    return table(heading, *(property_row(owner, spec) for spec in ours))


def media_of(template: Any) -> Iterator[str]:
    """Without CUDA memory, which only some builds have."""
    caps = template.get_caps()
    if caps.is_any():
        yield "whatever its elements have"
    for index in range(caps.get_size()):
        text = caps.copy_nth(index).to_string()
        if "memory:CUDAMemory" not in text:
            yield "`" + re.sub(r"\((string|int|fraction)\)", "", text) + "`"


def elements_page() -> Iterator[str]:
    os.environ["GST_PLUGIN_PATH"] = str(BUILD / "lib/gstreamer-1.0")
    Gst.init(None)
    yield f"# Properties and pads\n\n{NOTICE}\n[The elements](elements.md) has what they share."
    yield "As a number, auto is infinity: write `inf` in a pipeline.\n"
    factories = Gst.Registry.get().get_feature_list(Gst.ElementFactory)
    for factory in sorted(factories, key=lambda each: each.get_name()):
        if not factory.get_plugin().get_filename() or factory.get_plugin().get_source() != "spate":
            continue
        yield f"## {factory.get_name()}\n\n{factory.get_metadata('description')}.\n"
        for template in sorted(factory.get_static_pad_templates(), key=lambda t: t.name_template):
            yield f"- {template.name_template}: {', or '.join(media_of(template))}"
        element = factory.create()
        yield "\n" + property_table("Property", element)
        if element.get_pad_template("sink_%u"):
            yield property_table("Property of a sink pad", element.request_pad_simple("sink_%u"))


def main() -> None:
    commands = list(subcommands())
    pages = {
        "docs/flags.md": flags_page(commands),
        "docs/properties.md": elements_page(),
        "packaging/spate.1": man_page(commands),
    }
    for name, parts in pages.items():
        text = "\n".join(parts)
        if sys.argv[1:] != ["--check"]:
            (ROOT / name).write_text(text)
        elif (ROOT / name).read_text() != text:
            sys.exit(f"{name} is stale: run scripts/reference.py")


if __name__ == "__main__":
    main()
