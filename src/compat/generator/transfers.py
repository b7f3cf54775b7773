"""clBLAS's Write, Read, Copy and Fill helpers, for vectors, matrices and sub-matrices, plain and Async."""

from collections.abc import Iterator

from functions import Parameter, braced

# The type of the source and of the destination.
ENDS = {"Write": ("const void*", "cl_mem"), "Read": ("cl_mem", "void*"), "Copy": ("cl_mem", "cl_mem")}
LAYOUT = [("clblasOrder", "layout")]
QUEUE = [("cl_command_queue", "queue"), ("cl_uint", "wait_count"), ("const cl_event*", "wait_list")]
# The fields of an operand that each shape takes.
FIELDS = {"Vector": "offset", "Matrix": "offset ld", "SubMatrix": "offset ld rows cols row col"}


def sizes(names: str) -> list[Parameter]:
    return [("size_t", name) for name in names.split()]


def operand(kind: str, name: str, shape: str) -> list[Parameter]:
    return [(kind, name), *(("size_t", f"{name}_{field}") for field in FIELDS[shape].split())]


def place(name: str, shape: str) -> str:
    """The C++ Place of an operand. A vector is a matrix with one column."""
    whole = {"Vector": ["n", "n", "1", "0", "0"], "Matrix": [f"{name}_ld", "rows", "cols", "0", "0"]}
    fields = [f"{name}_{field}" for field in FIELDS["SubMatrix"].split()]
    return braced([f"size_t({field})" for field in fields[:1] + whole.get(shape, fields[1:])])


def signature(verb: str, shape: str) -> list[Parameter]:
    if verb == "Fill":
        middle, last = operand("cl_mem", "a", shape), [("const void*", "pattern")]
    else:
        middle, last = operand(ENDS[verb][0], "a", shape) + operand(ENDS[verb][1], "b", shape), []
    if shape == "Vector":
        return sizes("n element_size") + middle + last
    if shape == "Matrix" and verb != "Fill":
        return LAYOUT + sizes("rows cols element_size") + middle
    return LAYOUT + sizes("element_size") + middle + sizes("rows cols") + last


def transfers() -> Iterator[tuple[str, list[Parameter], str]]:
    """The head, the parameters and the statement of each function."""
    for verb in [*ENDS, "Fill"]:
        for shape in FIELDS:
            region = "clblasColumnMajor, n, 1" if shape == "Vector" else "layout, rows, cols"
            ends = f"a, {place('a', shape)}, " + ("pattern" if verb == "Fill" else f"b, {place('b', shape)}")
            call = f"return {verb.lower()}_region({{{region}, element_size}}, {ends}, "
            call += "{queue, wait_count, wait_list"
            listed = signature(verb, shape) + QUEUE
            yield f"clblasStatus clblas{verb}{shape}", listed, f"{call}, true, nullptr}});"
            if (verb, shape) == ("Fill", "SubMatrix"):  # This one function takes its position as ints.
                listed = [("int" if name in ("a_row", "a_col") else kind, name) for kind, name in listed]
            yield (
                f"clblasStatus clblas{verb}{shape}Async",
                [*listed, ("cl_event*", "event")],
                f"{call}, false, event}});",
            )
