"""Times `avro-serde generate` on a small and on larger folders of schemas.

Usage: python cli/measure_generate.py target/release/avro-serde
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import run

COUNTS = [10, 1_000, 10_000]


def schema(number: int) -> dict[str, Any]:
    """A record with several kinds of default, which uses the record of another file."""
    status = {"type": "enum", "name": f"Status{number}", "symbols": ["NEW", "SENT", "PAID"]}
    parent = f"shop.v{number // 10 // 100}.Order{number // 10}"
    return {
        "type": "record",
        "name": f"shop.v{number // 100}.Order{number}",
        "doc": "What a customer bought.",
        "fields": [
            {"name": "id", "type": "long"},
            {"name": "placedAt", "type": {"type": "long", "logicalType": "timestamp-millis"}},
            {"name": "channel", "type": "string", "default": "web"},
            {"name": "status", "type": status, "default": "NEW"},
            {"name": "coupon", "type": ["null", "int", "string"], "default": None},
            {"name": "fees", "type": {"type": "map", "values": "double"}, "default": {"tax": 0.2}},
            {"name": "replaces", "type": ["null", parent], "default": None},
        ],
    }


def main(binary: Path) -> None:
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for number in range(count):
                (folder / f"order{number}.avsc").write_text(json.dumps(schema(number)))
            code = folder / "schemas.rs"
            cost = run([binary, "generate", folder], code)
            if code.read_text().count("pub struct Order") != count:
                sys.exit("a record is missing from the code")
            print(f"{count:6} schemas {cost} {code.stat().st_size / 1e6:6.2f} MB of code")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
