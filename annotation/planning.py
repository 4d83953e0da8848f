"""Tells SQLite's query planner which indexes narrow a search only a little.

Without statistics it expects ten rows from any index, and so looks for an item's judgements among
all those of its round. Measured statistics would date from when the tables were small, so these
are fixed. A migration that rebuilds one of the tables loses them, and must call this again.
"""

from typing import Any

# The table's rows, then the rows for each value of the first column, the first two, and so on.
# Much larger numbers would have it read the whole table for a small study.
_STATISTICS = (
    ("annotation_judgement", "judgements_by_status", "1000000 1000 500"),
    ("annotation_item", "items_by_state", "1000000 200 100 1"),
)


def describe_indexes(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("ANALYZE sqlite_master")  # Makes the table of statistics, and then reads it.
        for row in _STATISTICS:
            editor.execute("DELETE FROM sqlite_stat1 WHERE idx = %s", [row[1]])
            editor.execute("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", row)
        editor.execute("ANALYZE sqlite_master")
