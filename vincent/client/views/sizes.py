"""Sizes, in the units that config.yaml takes."""


def size(count: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if count < 1000:
            return f"{count:.{1 if count < 10 and unit != 'B' else 0}f} {unit}"
        count /= 1024
    return f"{count:.1f} TB"
