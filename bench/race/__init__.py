"""Race gmmfast against its peers: `python -m bench.race --help`, from the repository root.

Every library gets the same data, start, precision and work, in a process of its own. Turns are
interleaved, the public call is timed with its checks and copies, and the answers are compared.
"""
