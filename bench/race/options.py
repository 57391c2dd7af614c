"""Command-line options that several jobs share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence

from .data import Shape

DTYPES = ("float64", "float32")
AddOption = Callable[[ArgumentParser], object]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"expected a positive whole number, got {text!r}")
    return int(text)


def count(flag: str, default: int | None, meaning: str) -> AddOption:
    meaning += "" if default is None else f" (default: {default})"
    return lambda parser: parser.add_argument(flag, type=positive, default=default, help=meaning)


def dtype(default: str = "both") -> AddOption:
    return lambda parser: parser.add_argument(
        "--dtype", choices=[*DTYPES, "both"], default=default, help=f"(default: {default})"
    )


def chosen_dtypes(options: Namespace) -> Sequence[str]:
    return DTYPES if options.dtype == "both" else [options.dtype]


def shape(kinds: Sequence[str]) -> AddOption:
    """`--shape`, whose optional fourth field is one of `kinds`, by default the first."""

    def parse(text: str) -> Shape:
        fields = text.split(",")
        if len(fields) == 3:
            fields.append(kinds[0])
        if len(fields) != 4 or fields[3] not in kinds:
            raise ArgumentTypeError(f"expected N,D,K[,{'|'.join(kinds)}], got {text!r}")
        n_samples, n_features, n_components = map(positive, fields[:3])
        if n_components > n_samples:
            raise ArgumentTypeError(f"K exceeds N in {text!r}")
        return Shape(n_samples, n_features, n_components, fields[3])

    return lambda parser: parser.add_argument(
        "--shape",
        type=parse,
        action="append",
        default=[],
        metavar="N,D,K[,TYPE]",
        help=f"in place of the standard shapes; may be repeated; TYPE is {', '.join(kinds)}",
    )


def random_and_real(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--random", type=positive, metavar="COUNT", help="log-uniform shapes: D ≤ 256, K ≤ 256")
    add("--odd", action="store_true", help="with --random, odd D only")
    add("--real", action="store_true", help="real data sets")
