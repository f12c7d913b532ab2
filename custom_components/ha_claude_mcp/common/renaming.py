"""Follows an id that has changed, in what is kept by id."""


def rename_key[V](table: dict[str, V], old_id: str, new_id: str) -> None:
    """Move what a table has under the old id to the new one."""
    if old_id in table:
        table[new_id] = table.pop(old_id)


def rename_member(ids: set[str], old_id: str, new_id: str) -> None:
    """Put the new id in the place of the old one, if a set has that."""
    if old_id in ids:
        ids.remove(old_id)
        ids.add(new_id)
