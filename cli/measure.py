"""Times `avro-serde cat` and `avro-serde write` against fastavro, on a file of orders.

Usage: python cli/measure.py PATH_TO_AVRO_SERDE [MEGABYTES]

It needs fastavro, GNU time, and about eight times the file's size in temporary space.
"""

import itertools
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fastavro

# No logical types: fastavro's script could not take them from JSON as it is.
SCHEMA: dict[str, Any] = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "customer", "type": "string"},
        {"name": "email", "type": ["null", "string"], "default": None},
        {"name": "placed", "type": "long"},
        {"name": "paid", "type": "boolean"},
        {
            "name": "status",
            "type": {"type": "enum", "name": "Status", "symbols": ["NEW", "SENT"]},
        },
        {
            "name": "lines",
            "type": {
                "type": "array",
                "items": {
                    "type": "record",
                    "name": "Line",
                    "fields": [
                        {"name": "sku", "type": "string"},
                        {"name": "quantity", "type": "int"},
                        {"name": "price", "type": "double"},
                    ],
                },
            },
        },
        {"name": "tags", "type": {"type": "map", "values": "string"}},
    ],
}

FASTAVRO_WRITE = """
import json, sys, fastavro
schema = fastavro.parse_schema(json.load(open(sys.argv[1])))
with open(sys.argv[2], encoding="utf-8") as lines:
    fastavro.writer(sys.stdout.buffer, schema, map(json.loads, lines))
"""

# Without -E, a PYTHONUNBUFFERED in the environment would slow fastavro down.
PYTHON = [sys.executable, "-E"]

DISTINCT_ORDERS = 50_000


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.megabytes:6.1f} MB"


def orders() -> Iterator[dict[str, Any]]:
    chance = random.Random(1)
    for number in range(DISTINCT_ORDERS):
        customer = f"customer-{chance.randrange(10**6)}"
        yield {
            "id": 10**9 + number,
            "customer": customer,
            "email": f"{customer}@example.com" if chance.random() < 0.7 else None,
            "placed": 1_700_000_000_000 + chance.randrange(10**10),
            "paid": chance.random() < 0.9,
            "status": chance.choice(["NEW", "SENT"]),
            "lines": [
                {
                    "sku": f"SKU-{chance.randrange(10**6):06}",
                    "quantity": chance.randint(1, 9),
                    "price": chance.randrange(100, 50_000) / 100,
                }
                for _ in range(chance.randint(1, 5))
            ],
            "tags": {"channel": chance.choice(["web", "app", "store"])},
        }


def make_file(path: Path, size: int) -> None:
    """Has fastavro write the same orders over and over, until the file has `size` bytes."""
    with path.open("wb") as file:
        has_room = itertools.takewhile(
            lambda _: file.tell() < size, itertools.repeat(list(orders()))
        )
        fastavro.writer(file, SCHEMA, itertools.chain.from_iterable(has_room))


def run(command: list[str | Path], output: Path) -> Cost:
    """A child of this process would count this process's memory as its own, so `time` starts it."""
    with output.open("wb") as sink:
        timed = subprocess.run(
            ["time", "--format", "%e %U %S %M", *command],
            stdout=sink,
            stderr=subprocess.PIPE,
            check=True,
        )
    wall, user, system, kilobytes = map(float, timed.stderr.split()[-4:])
    return Cost(wall, user + system, kilobytes * 1024 / 1e6)


def report(name: str, ours: Cost, theirs: Cost) -> None:
    print(f"{name:5} avro-serde {ours}\n{name:5} fastavro   {theirs}")
    print(f"{name:5} {theirs.wall / ours.wall:.1f}x by wall time,", end=" ")
    print(f"{theirs.cpu / ours.cpu:.1f}x by CPU time", flush=True)


def check_same_json(ours: Path, theirs: Path) -> None:
    """Compares every line of the first round of orders, and the number of lines."""
    with ours.open("rb") as our_lines, theirs.open("rb") as their_lines:
        for number, (one, other) in enumerate(zip(our_lines, their_lines, strict=True)):
            if number < DISTINCT_ORDERS and json.loads(one) != json.loads(other):
                sys.exit(f"line {number + 1} differs")


def datums(path: Path) -> bytes:
    with path.open("rb") as file:
        blocks: Iterator[Any] = iter(fastavro.block_reader(file))
        return b"".join(block.bytes_.getvalue() for block in blocks)


def measure(binary: Path, megabytes: int, folder: Path) -> None:
    source, schema = folder / "orders.avro", folder / "order.avsc"
    lines, ours, theirs = folder / "orders.jsonl", folder / "ours", folder / "theirs"
    schema.write_text(json.dumps(SCHEMA))
    make_file(source, megabytes * 10**6)
    print(f"{source.stat().st_size / 1e6:.0f} MB, fastavro {fastavro.__version__}")

    report(
        "cat",
        run([binary, "cat", source], lines),
        run([*PYTHON, "-m", "fastavro", source], theirs),
    )
    check_same_json(lines, theirs)
    report(
        "write",
        run([binary, "write", "--schema", schema, lines], ours),
        run([*PYTHON, "-c", FASTAVRO_WRITE, schema, lines], theirs),
    )
    if not datums(source) == datums(ours) == datums(theirs):
        sys.exit("the written files differ")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        size = int(sys.argv[2]) if len(sys.argv) == 3 else 200
        measure(Path(sys.argv[1]).resolve(), size, Path(scratch))
