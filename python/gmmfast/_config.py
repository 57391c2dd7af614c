"""What this installation is made of."""

from . import _native

__version__ = "0.1.0"


def show_config() -> None:
    """Print the version, the instruction set in use, the OpenMP runtime, threads and Eigen."""
    core = _native.core.configuration()
    print(f"gmmfast:          {__version__}")
    print(f"instruction set:  {core['instruction_set']}")
    print(f"OpenMP runtime:   {core['openmp']}")
    print(f"threads:          {core['threads']}")
    print(f"Eigen:            {core['eigen']}")
    print(f"compiler:         {core['compiler']}")
