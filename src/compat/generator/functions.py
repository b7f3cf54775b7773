"""Turns a routine's signature into the parameters and the body of a function of one interface."""

import textwrap
from dataclasses import dataclass, replace

from routines import Routine

CORE_TYPES = {"S": "f32", "D": "f64", "C": "c32", "Z": "c64", "H": "f16"}
REAL_TYPES = {"S": "float", "D": "double", "C": "float", "Z": "double", "H": "cl_half"}
# The fields of kiln::Arguments that a word of the same name fills, in their order.
FIELDS = [
    "layout",
    "side",
    "triangle",
    "trans_a",
    "trans_b",
    "diagonal",
    "m",
    "n",
    "k",
    "kl",
    "ku",
    "alpha",
    "beta",
]

Parameter = tuple[str, str]  # Its type and its name.


@dataclass(frozen=True)
class Interface:
    status: str
    flags: dict[str, str]  # The type of each flag.
    complex_types: tuple[str, str]
    increment: str
    scratch: bool
    queue: list[Parameter]

    def scalar_types(self, precision: str) -> tuple[str, str]:
        """The type of an element and of its real part."""
        real = REAL_TYPES[precision]
        return dict(zip("CZ", self.complex_types)).get(precision, real), real


def flag_types(prefix: str, names: str) -> dict[str, str]:
    flags = ["layout", "side", "triangle", "trans_a", "trans_b", "diagonal", "kernel_mode"]
    return {flag: prefix + name for flag, name in zip(flags, names.split())}


CLBLAST_FLAGS = "Layout Side Triangle Transpose Transpose Diagonal KernelMode"

CLBLAS = Interface(
    status="clblasStatus",
    flags=flag_types("clblas", "Order Side Uplo Transpose Transpose Diag"),
    complex_types=("FloatComplex", "DoubleComplex"),
    increment="int",
    scratch=True,
    queue=[
        ("cl_uint", "queue_count"),
        ("cl_command_queue*", "queues"),
        ("cl_uint", "wait_count"),
        ("const cl_event*", "wait_list"),
        ("cl_event*", "events"),
    ],
)
CLBLAST_C = Interface(
    status="CLBlastStatusCode",
    flags=flag_types("CLBlast", CLBLAST_FLAGS),
    complex_types=("cl_float2", "cl_double2"),
    increment="size_t",
    scratch=False,
    queue=[("cl_command_queue*", "queue"), ("cl_event*", "event")],
)
CLBLAST_CPP = replace(
    CLBLAST_C,
    status="StatusCode",
    flags=flag_types("", CLBLAST_FLAGS),
    complex_types=("std::complex<float>", "std::complex<double>"),
)


def is_operand(kinds: list[str]) -> bool:
    return bool({"ld", "inc", "at"} & set(kinds))


def parameters(routine: Routine, interface: Interface, element: str, real: str) -> list[Parameter]:
    result: list[Parameter] = []
    for name, *kinds in routine.words:
        if name in interface.flags:
            result.append((interface.flags[name], name))
        elif name in ("alpha", "beta"):
            scalar = real if "real" in kinds else element
            result.append((f"const {scalar}*", f"{name}s") if "list" in kinds else (scalar, name))
        elif is_operand(kinds):
            result.append(("cl_mem", name))
            result.append(
                ("const size_t*", f"{name}_offsets") if "list" in kinds else ("size_t", f"{name}_offset")
            )
            step_types = {"ld": "size_t", "inc": interface.increment, "stride": "size_t"}
            result += [(step_types[kind], f"{name}_{kind}") for kind in kinds if kind in step_types]
        elif name == "scratch":
            result += [("cl_mem", name)] if interface.scratch else []
        elif name != "temp":
            result.append(("size_t", name))
    return result + interface.queue


def placement(name: str, kinds: list[str]) -> str:
    values = ["0" if "list" in kinds else f"index({name}_offset)"]
    values += [f"index({name}_{kind})" for kind in kinds if kind in ("ld", "inc", "stride")]
    return braced([name, *values])


def braced(values: list[str]) -> str:
    return "{" + ", ".join(values) + "}"


def body(routine: Routine, interface: Interface, precision: str) -> str:
    """One statement, which hands the arguments to the library's `run`."""
    words = {name: kinds for name, *kinds in routine.words}
    operands = sorted((name for name in words if is_operand(words[name])), key=lambda name: name == "result")
    placements = "{" + braced([placement(name, words[name]) for name in operands]) + "}"
    core, element = routine.core or routine.name, f"kiln::Type::{CORE_TYPES[precision]}"

    def converted(name: str) -> str:
        if name in interface.flags:
            return f"to_{'transposition' if name.startswith('trans') else name}({name})"
        return f"scalar({name})" if name in ("alpha", "beta") else f"index({name})"

    if "kernel_mode" in words:
        sizes = [converted(name) for name in words if name not in operands]
        given = ["Convolved" + braced([f"kiln::Operation::{core}", element, placements, *sizes])]
    else:
        fields = [f".routine = kiln::Routine::{core}", f".type = {element}"]
        fields += [
            f".{name} = {converted(name)}" for name in FIELDS if name in words and "list" not in words[name]
        ]
        fields += [f".operands = {placements}"] + [".batch = index(batch)"] * ("batch" in words)
        given = ["kiln::Arguments" + braced(fields)]
    if "list" in words.get("alpha", []):
        offsets = braced([f"{name}_offsets" for name in operands])
        given.append("HostLists" + braced([offsets, "alphas", "betas" if "beta" in words else "nullptr"]))
    given.append(braced([name for _, name in interface.queue]))
    return f"return static_cast<{interface.status}>(run({', '.join(given)}));"


def wrapped(head: str, items: list[str], tail: str) -> str:
    """`head(items)tail`, broken between items to fit in 110 columns."""
    text = head.replace(" ", "\0") + "(" + ", ".join(item.replace(" ", "\0") for item in items) + ")" + tail
    indent = " " * (len(head) - len(head.lstrip()) + 4)
    lines = textwrap.wrap(text, 110, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def prototype(head: str, listed: list[Parameter], tail: str = ";") -> str:
    return wrapped(head, [f"{kind} {name}" for kind, name in listed], tail)


def definition(head: str, listed: list[Parameter], statement: str) -> str:
    return f"{prototype(head, listed, ' {')}\n  {statement}\n}}"
