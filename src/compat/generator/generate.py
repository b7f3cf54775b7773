"""Writes the headers and the entry points of the clBLAS and CLBlast libraries.

Usage: generate.py FOLDER. Each *.in file under ../clblas and ../clblast is written to the same place in
FOLDER, with its @SECTION@ lines expanded. A file that would not change is left alone.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from functions import (
    CLBLAS,
    CLBLAST_C,
    CLBLAST_CPP,
    Parameter,
    body,
    definition,
    parameters,
    prototype,
    wrapped,
)
from routines import ALL, GEMM, ROUTINES, TUNERS, Routine
from transfers import transfers

Entries = Iterator[tuple[str, str]]  # A section's name, and one more entry for it.

TEMP_BUFFER = ("cl_mem", "temp_buffer")
PRECISION_NAMES = {"S": "Single", "D": "Double", "C": "ComplexSingle", "Z": "ComplexDouble", "H": "Half"}
DEFAULTS = {"event": " = nullptr", "temp_buffer": " = nullptr"}


def precisions(routine: Routine, offered: str) -> list[str]:
    return [precision for precision in routine.precisions if precision in offered]


def amd_wrapper(name: str, suffix: str, listed: list[Parameter], omitted: set[str]) -> str:
    kept = [(kind.replace("clblas", "clAmdBlas"), given) for kind, given in listed if given not in omitted]
    call = wrapped(f"  return clblas{name}", ["0" if given in omitted else given for _, given in listed], ";")
    return definition(f"static __inline clAmdBlasStatus clAmdBlas{name}{suffix}", kept, call.lstrip())


def clblas(routine: Routine) -> Entries:
    for number, precision in enumerate(precisions(routine, routine.clblas)):
        name = routine.c_name(precision)
        head = f"clblasStatus clblas{name}"
        listed = parameters(routine, CLBLAS, *CLBLAS.scalar_types(precision))
        if number == 0:
            yield "CLBLAS_DECLARATIONS", f"\n/* {routine.summary}. */"
        yield "CLBLAS_DECLARATIONS", prototype(head, listed)
        yield "CLBLAS_DEFINITIONS", definition(head, listed, body(routine, CLBLAS, precision))
        if routine.plain_amd_name:
            yield "AMD_WRAPPERS", amd_wrapper(name, "", listed, {"a_offset", "b_offset", "c_offset"})
        yield "AMD_WRAPPERS", amd_wrapper(name, "Ex" if routine.plain_amd_name else "", listed, set())


def clblast_c(routine: Routine) -> Entries:
    for number, precision in enumerate(precisions(routine, routine.clblast)):
        head = f"CLBlastStatusCode CLBlast{routine.c_name(precision)}"
        listed = parameters(routine, CLBLAST_C, *CLBLAST_C.scalar_types(precision))
        forms = [(head, listed)]
        if ["temp"] in routine.words:
            forms.append((f"{head}WithTempBuffer", [*listed, TEMP_BUFFER]))
        if number == 0:
            yield "CLBLAST_C_DECLARATIONS", f"\n/* {routine.summary}. */"
        for form in forms:
            yield "CLBLAST_C_DECLARATIONS", prototype(*form)
            yield "CLBLAST_C_DEFINITIONS", definition(*form, body(routine, CLBLAST_C, precision))


def clblast_cpp(routine: Routine) -> Entries:
    offered = precisions(routine, routine.clblast)
    if not offered:
        return
    name = routine.name[0].upper() + routine.name[1:]
    roles = (routine.template or "T").split()
    temp = [TEMP_BUFFER] if ["temp"] in routine.words else []

    formal = ["T", "U"][: len(roles)]
    listed = parameters(routine, CLBLAST_CPP, formal[0], formal[-1]) + temp
    remark = " T is the real type." if roles == ["R"] and "C" in offered else ""
    yield "CLBLAST_DECLARATIONS", f"\n// {routine.summary}.\n// Precisions: {' '.join(offered)}.{remark}"
    yield "CLBLAST_DECLARATIONS", f"template <{', '.join(f'typename {each}' for each in formal)}>"
    with_defaults = [(kind, given + DEFAULTS.get(given, "")) for kind, given in listed]
    yield "CLBLAST_DECLARATIONS", prototype(f"StatusCode {name}", with_defaults)

    for precision in offered:
        types = dict(zip("TR", CLBLAST_CPP.scalar_types(precision)))
        head = f"template <> StatusCode {name}<{', '.join(types[role] for role in roles)}>"
        listed = parameters(routine, CLBLAST_CPP, *types.values()) + temp
        yield "CLBLAST_DEFINITIONS", definition(head, listed, body(routine, CLBLAST_CPP, precision))


def temp_buffer_sizes() -> Entries:
    signature = f"{GEMM} a_offset a_ld b_offset b_ld c_offset c_ld"
    routine = Routine("GemmTempBufferSize", ALL, signature, "")
    in_c = parameters(routine, CLBLAST_C, "", "")[:-1] + [("size_t*", "bytes")]
    in_cpp = parameters(routine, CLBLAST_CPP, "", "")[:-1] + [("size_t&", "bytes")]
    yield "CLBLAST_TEMP_SIZE", "template <typename T>\n" + prototype(f"StatusCode {routine.name}", in_cpp)
    for precision in ALL:
        head = f"CLBlastStatusCode CLBlast{routine.c_name(precision)}"
        yield "CLBLAST_C_TEMP_SIZES", prototype(head, in_c)
        yield (
            "CLBLAST_C_DEFINITIONS",
            definition(head, in_c, "return CLBlastStatusCode(temp_size(queue, bytes));"),
        )
        head = f"template <> StatusCode {routine.name}<{CLBLAST_CPP.scalar_types(precision)[0]}>"
        yield "CLBLAST_DEFINITIONS", definition(head, in_cpp, "return StatusCode(temp_size(queue, &bytes));")


def tuners() -> Entries:
    for kernel, sizes in TUNERS.items():
        listed = [
            ("cl_command_queue*", "queue"),
            *(("size_t", size) for size in sizes),
            ("double", "fraction"),
        ]
        listed.append(("std::unordered_map<std::string, size_t>&", "parameters"))
        yield "CLBLAST_TUNERS", "template <typename T>\n" + prototype(f"StatusCode Tune{kernel}", listed)
        for precision, name in PRECISION_NAMES.items():
            head = f"template <> StatusCode Tune{kernel}<{CLBLAST_CPP.scalar_types(precision)[0]}>"
            statement = f'return StatusCode(tune(queue, "{kernel}", Precision::k{name}, parameters));'
            yield "CLBLAST_DEFINITIONS", definition(head, listed, statement)


def enumerations(text: str) -> Entries:
    """CLBlast's enumerations in C and in C++, from paragraphs of the form `Type Name=value ...`."""
    for block in text.strip().split("\n\n"):
        name, *pairs = block.split()
        values = [pair.replace("=", " = ") for pair in pairs]
        scoped = ",\n".join(f"  k{value}" for value in values)
        yield "CLBLAST_ENUMERATIONS", f"\nenum class {name} {{\n{scoped}\n}};"
        prefix = "CLBlast" if name == "StatusCode" else f"CLBlast{name}"
        plain = ",\n".join(f"  {prefix}{value}" for value in values if not value.startswith("Any "))
        yield "CLBLAST_C_ENUMERATIONS", f"\ntypedef enum CLBlast{name}_ {{\n{plain}\n}} CLBlast{name};"


def amd_enumerations(header: str) -> Entries:
    """The earlier name of every enumeration and enumerator in clBLAS.h."""
    for name, values in re.findall(r"typedef enum clblas(\w+)_ \{(.*?)\}", header, re.DOTALL):
        yield "AMD_ENUMERATIONS", f"\ntypedef enum clblas{name}_ clAmdBlas{name};"
        for value in re.findall(r"clblas(\w+) =", values):
            yield "AMD_ENUMERATIONS", f"#define clAmdBlas{value} clblas{value}"


def all_entries(source: Path) -> Entries:
    yield from enumerations((source / "clblast/enumerations.txt").read_text())
    yield from amd_enumerations((source / "clblas/include/clBLAS.h.in").read_text())
    yield "CLBLAST_PREAMBLE", (source / "clblast/preamble.txt").read_text()
    yield from temp_buffer_sizes()
    yield from tuners()
    for head, listed, statement in transfers():
        yield "CLBLAS_TRANSFERS", prototype(head, listed)
        yield "CLBLAS_DEFINITIONS", definition(head, listed, statement)
    for routine in ROUTINES:
        for interface in (clblas, clblast_c, clblast_cpp):
            yield from interface(routine)


def main(output: Path) -> None:
    source = Path(__file__).parent.parent
    sections: dict[str, list[str]] = defaultdict(list)
    for section, entry in all_entries(source):
        sections[section].append(entry)
    texts = {section: "\n".join(entries).strip() for section, entries in sections.items()}
    for template in source.glob("clblas*/**/*.in"):
        text = re.sub(r"^@(\w+)@$", lambda match: texts[match[1]], template.read_text(), flags=re.MULTILINE)
        target = output / template.relative_to(source).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists() or target.read_text() != text:
            target.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
