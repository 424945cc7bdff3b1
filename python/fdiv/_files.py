"""Writing a file whole or not at all."""

import os


def write_whole(path: "str | os.PathLike[str]", data: bytes) -> None:
    """An earlier file survives any failure, and passes on its permissions."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".fdiv-{os.urandom(8).hex()}")
    mode = os.stat(target).st_mode & 0o777 if os.path.exists(target) else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        if os.path.exists(draft):
            os.remove(draft)
