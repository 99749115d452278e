"""What the reader did to the table, told without any of its cells."""

from collections import defaultdict

from swarmsift.errors import listing
from swarmsift.report.names import inline, labels, listed, short
from swarmsift.report.words import count
from swarmsift.tables.schema import Schema

MOST_NAMES, FEW_ROWS = 12, 5


def facts(schema: Schema) -> list[tuple[str, str]]:
    """Each with its heading."""
    features = [column for column in schema.columns if column.kind in ("number", "category")]
    numbers = len(schema.named("number"))
    found = [("Rows", f"{schema.rows:,}")]
    found.append(("Candidate columns", f"{numbers:,} numeric and {len(features) - numbers:,} categorical"))
    if schema.classes:
        found.append(("Classes", class_sizes(schema.classes)))
    gappy = sorted((column for column in features if column.gaps), key=lambda column: -column.gaps)
    label = labels((column.name for column in gappy), 60)
    worst = listing([f"{inline(label[column.name])} ({column.gaps:,})" for column in gappy], MOST_NAMES)
    share = sum(column.gaps for column in gappy) / (schema.rows * len(features))
    found.append(("Gaps", f"{100 * share:.2g}% of the cells, in {worst}" if gappy else "None"))
    by_reason = defaultdict(list)
    for name, reason in schema.left_out.items():
        by_reason[reason].append(name)
    return found + [(f"Left out ({reason})", listed(names, MOST_NAMES)) for reason, names in by_reason.items()]


def notes(schema: Schema) -> list[str]:
    """The reader's notes, but for those that quote cells. Leaks have a place of their own."""
    told = [note for note in schema.notes if not note.is_leak]
    kept = [note.text for note in told if not note.quotes_cells]
    if withheld := len(told) - len(kept):
        kept.append(f"table.json has {count(withheld, 'more note')}, left out here lest a cell be quoted.")
    return [short(note, 1000) for note in kept]


def named_classes(classes: dict[str, int], most: int) -> list[int]:
    """The numbers of the largest classes, in their own order. The label of a very small one could point to a row."""
    sizes = list(classes.values())
    largest = sorted(range(len(sizes)), key=lambda number: -sizes[number])[:most]
    return sorted(number for number in largest if sizes[number] >= FEW_ROWS or len(sizes) == 2)


def class_sizes(classes: dict[str, int]) -> str:
    """Such as "a (60 rows), b (40 rows), 2 smaller classes (7 rows)"."""
    names = list(classes)
    label = labels((names[number] for number in named_classes(classes, MOST_NAMES)), 60)
    entries = [f"{inline(label[name])} ({count(classes[name], 'row')})" for name in names if name in label]
    smaller = [size for name, size in classes.items() if size and name not in label]
    if smaller:
        entries.append(f"{count(len(smaller), 'smaller class', 'smaller classes')} ({count(sum(smaller), 'row')})")
    return ", ".join(entries)
