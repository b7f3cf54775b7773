"""The signature of each clBLAS and CLBlast routine, once for all its precisions and interfaces.

The two libraries order their parameters alike, so one line serves both. Its words are:

    layout, side, ...   a flag
    m, n, k, ...        a size
    alpha, beta         a scalar; `alpha:real` is real in the complex precisions too
    a:ld, x:inc, s:at   a buffer and an offset, then a leading dimension, an increment or nothing
    a:ld:stride         the same, with the distance between the items of a batch
    alpha:list, a:ld:list   a host array of scalars or offsets, with one entry for each item
    scratch, temp       a work buffer that clBLAS takes before its queues, or CLBlast after its event

What a routine computes and which arguments are legal is the business of src/blas/routines.hpp.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Routine:
    name: str  # What follows the precision's letter in C.
    precisions: str
    signature: str
    summary: str
    core: str = ""  # Kiln's name for it, if that differs.
    clblas: str = "SDCZ"  # The precisions that each library has at most.
    clblast: str = "SDCZH"
    pattern: str = "{T}{name}"  # The name in C; T is the precision's letter and R its real counterpart.
    complex_pattern: str = ""
    template: str = ""  # The parameters of CLBlast's template, if they are not the element type.
    plain_amd_name: bool = False  # clAmdBlas also has it without matrix offsets.

    @property
    def words(self) -> list[list[str]]:
        return [word.split(":") for word in self.signature.split()]

    def c_name(self, precision: str) -> str:
        pattern = self.complex_pattern if precision in "CZ" and self.complex_pattern else self.pattern
        real = {"C": "S", "Z": "D"}.get(precision, precision)
        return pattern.format(T=precision, t=precision.lower(), R=real, r=real.lower(), name=self.name)


ALL, REAL, COMPLEX, FULL = "SDCZH", "SDH", "CZ", "SDCZ"
XY = "x:inc y:inc"
TRIANGULAR = "layout triangle trans_a diagonal n"
TRIANGULAR_3 = "layout side triangle trans_a diagonal m n alpha a:ld b:ld"
MIRRORED_3 = "layout side triangle m n alpha a:ld b:ld beta c:ld"
RANK_K = "layout triangle trans_a n k"
GEMM = "layout trans_a trans_b m n k"
GEOMETRY = (
    "kernel_mode channels height width kernel_h kernel_w pad_h pad_w stride_h stride_w dilation_h dilation_w"
)


def real_result(name: str, summary: str, clblas: str = FULL) -> Routine:
    return Routine(
        name, ALL, "n result:at x:inc scratch", summary, clblas=clblas, complex_pattern="{R}{t}{name}"
    )


def index_result(name: str, summary: str, clblas: str = "") -> Routine:
    summary = f"result = the index, as a cl_uint, of the first {summary} in x"
    return Routine(name, ALL, "n result:at x:inc scratch", summary, clblas=clblas, pattern="i{T}{name}")


def mirrored(prefixes: tuple[str, str, str], precisions: str, kind: str) -> list[Routine]:
    """Level 2 for symmetric or for Hermitian matrices, in dense, band and packed storage."""
    dense, band, packed = prefixes
    head, tail = "layout triangle n", "x:inc beta y:inc"
    product = f"y = alpha a x + beta y; a is {kind}"
    rank1, rank2 = f"a += alpha x x'; a is {kind}", f"a += alpha x y' + (alpha x y')'; a is {kind}"
    return [
        Routine(f"{dense}mv", precisions, f"{head} alpha a:ld {tail}", product, plain_amd_name=dense == "sy"),
        Routine(f"{band}mv", precisions, f"{head} k alpha a:ld {tail}", f"{product}, with k off-diagonals"),
        Routine(f"{packed}mv", precisions, f"{head} alpha a:at {tail}", f"{product} and packed"),
        Routine(f"{dense}r", precisions, f"{head} alpha:real x:inc a:ld", rank1, template="R"),
        Routine(
            f"{packed}r", precisions, f"{head} alpha:real x:inc a:at", f"{rank1} and packed", template="R"
        ),
        Routine(f"{dense}r2", precisions, f"{head} alpha {XY} a:ld", rank2),
        Routine(f"{packed}r2", precisions, f"{head} alpha {XY} a:at", f"{rank2} and packed"),
    ]


def triangular(suffix: str, precisions: str, tail: str, summary: str) -> list[Routine]:
    summary += "; a is triangular"
    return [
        Routine(f"tr{suffix}", precisions, f"{TRIANGULAR} a:ld {tail}", summary),
        Routine(f"tb{suffix}", precisions, f"{TRIANGULAR} k a:ld {tail}", f"{summary}, with k off-diagonals"),
        Routine(f"tp{suffix}", precisions, f"{TRIANGULAR} a:at {tail}", f"{summary} and packed"),
    ]


def extension(name: str, precisions: str, signature: str, summary: str, core: str = "") -> Routine:
    return Routine(name, precisions, signature, summary, core, clblas="")


# fmt: off
ROUTINES = [
    Routine("rotg", FULL, "a:at b:at c:at s:at",
            "Finds the rotation (c, s) that turns (a, b) into (r, 0), and leaves r in a; c is real",
            clblast="SD"),
    Routine("rotmg", "SD", "d1:at d2:at x1:at y1:at param:at",
            "Finds the modified rotation that zeroes y1, as the five elements of param"),
    Routine("rot", FULL, f"n {XY} alpha:real beta:real",
            "(x, y) = (alpha x + beta y, alpha y - beta x); alpha is the cosine and beta the sine",
            clblast="SD", complex_pattern="{T}{r}{name}"),
    Routine("rotm", "SD", f"n {XY} param:at", "Applies the modified rotation in param to x and y"),
    Routine("swap", ALL, f"n {XY}", "Exchanges x and y"),
    Routine("scal", ALL, "n alpha x:inc", "x = alpha x"),
    Routine("scal", COMPLEX, "n alpha:real x:inc", "x = alpha x, with a real alpha",
            core="rscal", clblast="", pattern="{T}{r}{name}"),
    Routine("copy", ALL, f"n {XY}", "y = x"),
    Routine("axpy", ALL, f"n alpha {XY}", "y += alpha x"),
    Routine("dot", REAL, f"n result:at {XY} scratch", "result = the sum of x[i] y[i]"),
    Routine("dotu", COMPLEX, f"n result:at {XY} scratch", "result = the sum of x[i] y[i]"),
    Routine("dotc", COMPLEX, f"n result:at {XY} scratch", "result = the sum of conj(x[i]) y[i]"),
    real_result("nrm2", "result = the Euclidean norm of x"),
    real_result("asum", "result = the sum of |re x[i]| + |im x[i]|"),
    real_result("sum", "result = the sum of x[i]", clblas=""),
    index_result("amax", "largest |re| + |im|", clblas=FULL),
    index_result("amin", "smallest |re| + |im|"),
    index_result("max", "largest value (if complex, |re| + |im|)"),
    index_result("min", "smallest value (if complex, |re| + |im|)"),

    Routine("gemv", ALL, "layout trans_a m n alpha a:ld x:inc beta y:inc",
            "y = alpha op(a) x + beta y; a is m by n", plain_amd_name=True),
    Routine("gbmv", ALL, "layout trans_a m n kl ku alpha a:ld x:inc beta y:inc",
            "y = alpha op(a) x + beta y; a is an m by n band with kl lower and ku upper diagonals"),
    *mirrored(("sy", "sb", "sp"), REAL, "symmetric"),
    *mirrored(("he", "hb", "hp"), COMPLEX, "Hermitian"),
    *triangular("mv", ALL, "x:inc scratch", "x = op(a) x"),
    *triangular("sv", FULL, "x:inc", "x = inverse(op(a)) x"),
    Routine("ger", REAL, f"layout m n alpha {XY} a:ld", "a += alpha x y'"),
    Routine("geru", COMPLEX, f"layout m n alpha {XY} a:ld", "a += alpha x transpose(y)"),
    Routine("gerc", COMPLEX, f"layout m n alpha {XY} a:ld", "a += alpha x transpose(conj(y))"),

    Routine("gemm", ALL, f"{GEMM} alpha a:ld b:ld beta c:ld temp",
            "c = alpha op(a) op(b) + beta c; op(a) is m by k and c is m by n", plain_amd_name=True),
    Routine("symm", ALL, MIRRORED_3, "c = alpha a b + beta c, or b a on the right; a is symmetric"),
    Routine("hemm", COMPLEX, MIRRORED_3, "c = alpha a b + beta c, or b a on the right; a is Hermitian"),
    Routine("syrk", ALL, f"{RANK_K} alpha a:ld beta c:ld",
            "c = alpha op(a) op(a)' + beta c; op(a) is n by k and c is symmetric", plain_amd_name=True),
    Routine("herk", COMPLEX, f"{RANK_K} alpha:real a:ld beta:real c:ld",
            "c = alpha op(a) op(a)' + beta c; op(a) is n by k and c is Hermitian", template="R"),
    Routine("syr2k", ALL, f"{RANK_K} alpha a:ld b:ld beta c:ld",
            "c = p + p' + beta c, where p = alpha op(a) op(b)'; c is symmetric", plain_amd_name=True),
    Routine("her2k", COMPLEX, f"{RANK_K} alpha a:ld b:ld beta:real c:ld",
            "c = p + p' + beta c, where p = alpha op(a) op(b)'; c is Hermitian", template="T R"),
    Routine("trmm", ALL, TRIANGULAR_3,
            "b = alpha op(a) b, or b op(a) on the right; a is triangular", plain_amd_name=True),
    Routine("trsm", FULL, TRIANGULAR_3,
            "b = alpha inverse(op(a)) b, or b inverse(op(a)) on the right; a is triangular",
            plain_amd_name=True),

    extension("had", ALL, f"n alpha {XY} beta z:inc", "z[i] = alpha x[i] y[i] + beta z[i]"),
    extension("omatcopy", ALL, "layout trans_a m n alpha a:ld b:ld", "b = alpha op(a); a is m by n"),
    extension("im2col", ALL, f"{GEOMETRY} image:at columns:at",
              "Spreads image[c][h][w] into columns[c][kernel_h][kernel_w][out_h][out_w]"),
    extension("col2im", ALL, f"{GEOMETRY} columns:at image:at",
              "Adds each entry of columns to the element of image that im2col would take it from"),
    extension("convgemm", REAL, f"{GEOMETRY} kernels batch image:at weights:at result:at",
              "result[item][kernel][out_h][out_w] = weights[kernel][c][h][w] times im2col(image[item])"),
    extension("axpyBatched", ALL, "n alpha:list x:inc:list y:inc:list batch",
              "axpy for each item; the host arrays may be freed on return", core="axpy"),
    extension("gemmBatched", ALL, f"{GEMM} alpha:list a:ld:list b:ld:list beta:list c:ld:list batch",
              "gemm for each item; the host arrays may be freed on return", core="gemm"),
    extension("gemmStridedBatched", ALL, f"{GEMM} alpha a:ld:stride b:ld:stride beta c:ld:stride batch",
              "gemm for each item, which lies a stride after the one before", core="gemm"),
]
# fmt: on

# CLBlast's Tune* templates, by kernel, and the sizes that each takes.
TUNERS = {
    **dict.fromkeys(["Xaxpy", "Xdot"], "n"),
    **dict.fromkeys(["Xgemv", "Xger", "Copy", "Pad", "Transpose", "Padtranspose"], "mn"),
    **dict.fromkeys(["Xgemm", "XgemmDirect", "Invert"], "mnk"),
}
