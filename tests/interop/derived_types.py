"""Checks that fastavro parses derived schemas and reads their datums to the expected values.

The one argument is a file of cases, as tests/types/fastavro.rs writes it.
"""

import io
import json
import struct
import sys
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import fastavro


def agrees(actual: object, expected: Any) -> bool:
    """Whether a value from fastavro is the one that the case describes."""
    match actual:
        case date() | time():
            return actual == type(actual).fromisoformat(expected["$text"])
        case timedelta():
            # fastavro counts a month as 30 days.
            months, days, millis = struct.unpack("<3I", bytes.fromhex(expected["$raw"]))
            return actual == timedelta(days=30 * months + days, milliseconds=millis)
        case Decimal():
            return actual == Decimal(expected["$text"])
        case UUID():
            return actual == UUID(
                expected if isinstance(expected, str) else expected["$raw"]
            )
        case bytes():
            return bool(actual.hex() == expected["$raw"])
        case int() if isinstance(expected, dict):
            return bool(actual == expected["$raw"])
        case list():
            return len(actual) == len(expected) and all(map(agrees, actual, expected))
        case dict():
            return actual.keys() == expected.keys() and all(
                agrees(value, expected[key]) for key, value in actual.items()
            )
        case _:
            return bool(actual == expected)


def fault(case: dict[str, Any]) -> str | None:
    """What is wrong with a case, if anything."""
    datum = io.BytesIO(bytes.fromhex(case["datum"]))
    try:
        schema = fastavro.parse_schema(json.loads(case["schema"]))
        actual = fastavro.schemaless_reader(datum, schema)
    except Exception as error:  # noqa: BLE001
        return repr(error)
    if datum.read():
        return "bytes are left over"
    return None if agrees(actual, case["value"]) else f"read {actual!r}"


def main() -> int:
    """Prints each case that fails, and a count."""
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    faults = [f"{found}: {case}" for case in cases if (found := fault(case))]
    print(*faults, f"{len(cases) - len(faults)} of {len(cases)} cases agree", sep="\n")
    return 1 if faults or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
