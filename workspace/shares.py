from collections.abc import Collection


def fair_share(sizes: Collection[int], room: int) -> int:
    """The largest cut at which all fit in the room, so that small ones stay whole beside a huge one."""
    remaining = room
    for position, size in enumerate(sorted(sizes)):
        share = remaining // (len(sizes) - position)
        if size > share:
            return share
        remaining -= size
    return room
