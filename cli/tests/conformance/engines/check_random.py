"""fastavro reads and validates each N.avro of random records, if it can open N.real."""

from pathlib import Path

import fastavro
from fastavro.schema import SchemaParseException

checked = 0
for path in Path().glob("*.avro"):
    with path.with_suffix(".real").open("rb") as real:
        try:
            fastavro.reader(real)
        except (SchemaParseException, UnicodeDecodeError):
            continue
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        records = list(reader)
    assert len(records) == 20, path
    assert all(fastavro.validate(record, reader.writer_schema) for record in records), path
    checked += 1
assert checked > 100, checked
