import statistics
import timeit


def median_seconds(work, repeats=9):
    """The median wall time after one run that warms up."""
    work()
    return statistics.median(timeit.repeat(work, number=1, repeat=repeats))
