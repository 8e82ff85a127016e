"""Prints results as Markdown tables."""


def table(title, *columns):
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if abs(seconds) >= size or unit == "µs":
            value = seconds / size
            return f"{value:.1f} {unit}" if abs(value) < 100 else f"{value:,.0f} {unit}"
    raise AssertionError


def ratio(baseline, ours):
    return f"{baseline / ours:.1f}x"


def megabytes(size):
    return f"{size / 1e6:,.0f} MB"
