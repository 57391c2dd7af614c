"""A Python process that runs one call at a time.

Unlike those of `multiprocessing`, it can be another version of Python, for a peer that does not
install on this one.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


class Process:
    def __init__(self, python: str, environment: Mapping[str, str]) -> None:
        self._child = subprocess.Popen(
            [python, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            env={**os.environ, **environment},
        )

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Raises RuntimeError if the function fails; EOFError or OSError if the process dies."""
        assert self._child.stdin
        assert self._child.stdout
        pickle.dump(pickle.dumps((function, arguments)), self._child.stdin)
        self._child.stdin.flush()
        error, answer = pickle.load(self._child.stdout)
        if error:
            raise RuntimeError(error)
        return answer

    def close(self) -> None:
        self._child.communicate()


def serve() -> None:
    # What libraries print must not get into the replies.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as replies:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        while sys.stdin.buffer.peek():
            request = pickle.load(sys.stdin.buffer)
            try:
                function, arguments = pickle.loads(request)
                reply = None, function(*arguments)
            except Exception as error:
                reply = " ".join(f"{type(error).__name__}: {error}".split()), None
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    serve()
