"""Rows of the performance page, and the formats of their cells."""

from typing import NamedTuple

# An approximate target is "nearly" met up to this multiple of its value.
APPROXIMATE_TARGET_RATIO = 1.25


class Row(NamedTuple):
    """The `cells` of a row of the table `table_name`, without the first, which names the job."""

    table_name: str
    cells: tuple[str, ...]


def build_row(table_name, *cells):
    return Row(table_name, tuple(map(str, cells)))


def build_peer_row(
    label,
    measurement,
    peer_name,
    peer_measurement,
    target_speedup,
    accuracy,
    *,
    output_ratio=1,
    is_accurate=True,
):
    """Build a row that compares faceperc's `measurement` with `peer_measurement`.

    `output_ratio` scales the speed-up by faceperc's output over the peer's, such as the ratio of
    effective sample sizes. `target_speedup` may be None, and is met only if `is_accurate`.
    """
    speedup = output_ratio * peer_measurement.seconds / measurement.seconds
    target_cells = ("", "")
    if target_speedup:
        is_met = speedup >= target_speedup and is_accurate
        target_cells = (f"{target_speedup}×", format_status(is_met))
    cost_cells = (format_cost(measurement), peer_name, format_cost(peer_measurement))
    return build_row("peers", label, *cost_cells, format_ratio(speedup), *target_cells, accuracy)


def format_duration(seconds):
    if seconds < 1:
        return f"{1000 * seconds:.0f} ms" if seconds > 0.01 else f"{1000 * seconds:.1f} ms"
    return f"{seconds:.0f} s" if seconds > 100 else f"{seconds:.3g} s"


def format_memory(megabytes):
    return f"{megabytes:,.0f} MB"


def format_cost(measurement):
    return f"{format_duration(measurement.seconds)}, {format_memory(measurement.megabytes)}"


def format_ratio(ratio):
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.{1 if ratio > 2 else 2}f}×"


def format_status(is_met):
    return "yes" if is_met else "**no**"


def format_approximate_status(value, max_value):
    """Format whether `value` meets, nearly meets or misses an approximate `max_value`."""
    if max_value < value <= APPROXIMATE_TARGET_RATIO * max_value:
        return "nearly"
    return format_status(value <= max_value)
