"""Times the `avro-serde` commands against fastavro, on a small and a large file of orders.

Usage: python cli/measure.py PATH_TO_AVRO_SERDE [MEGABYTES [ROW...]]

MEGABYTES is the size of the large file, 200 by default. The small one is a hundredth of that.
Given names of rows, it runs only those. It needs fastavro, GNU time, and about twenty times the
large file's size in temporary space.
"""

import hashlib
import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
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

FASTAVRO_COUNT = """
import pathlib, sys, fastavro
path = pathlib.Path(sys.argv[1])
count = 0
for part in sorted(path.rglob("*.avro")) if path.is_dir() else [path]:
    with part.open("rb") as file:
        count += sum(block.num_records for block in fastavro.block_reader(file))
print(count)
"""

FASTAVRO_INFO = """
import json, sys, fastavro
blocks = fastavro.block_reader(open(sys.argv[1], "rb"))
counts = [block.num_records for block in blocks]
print(json.dumps({"codec": blocks.codec, "records": sum(counts), "blocks": len(counts)}))
"""

FASTAVRO_VERIFY = """
import json, sys, fastavro
print(json.dumps({"records": sum(1 for _ in fastavro.reader(open(sys.argv[1], "rb")))}))
"""

FASTAVRO_SELECT = """
import json, sys, fastavro
schema = json.load(open(sys.argv[1]))
fields = {field["name"]: field for field in schema["fields"]}
schema["fields"] = [fields[name] for name in sys.argv[2].split(",")]
fastavro.writer(sys.stdout.buffer, schema, fastavro.reader(open(sys.argv[3], "rb"), schema))
"""

FASTAVRO_RECOMPRESS = """
import sys, fastavro, fastavro.write
blocks = fastavro.block_reader(open(sys.argv[1], "rb"))
out = fastavro.write.Writer(sys.stdout.buffer, blocks.writer_schema, codec="deflate")
for block in blocks:
    out.write_block(block)
out.flush()
"""

FASTAVRO_REJECTS = """
import json, sys, fastavro, fastavro.write
schema = fastavro.parse_schema(json.load(open(sys.argv[1])))
out = fastavro.write.Writer(sys.stdout.buffer, schema, validator=True)
with open(sys.argv[2], encoding="utf-8") as lines, open(sys.argv[3], "w") as rejects:
    for number, line in enumerate(lines, 1):
        try:
            out.write(json.loads(line))
        except (ValueError, fastavro.validation.ValidationError) as error:
            print(json.dumps({"line": number, "reason": str(error), "text": line}), file=rejects)
out.flush()
"""

FASTAVRO_RANDOM = """
import json, sys, fastavro, fastavro.utils
schema = fastavro.parse_schema(json.load(open(sys.argv[1])))
fastavro.writer(sys.stdout.buffer, schema, fastavro.utils.generate_many(schema, int(sys.argv[2])))
"""

# Without -E, a PYTHONUNBUFFERED in the environment would slow fastavro down.
PYTHON = [sys.executable, "-E"]

DISTINCT_ORDERS = 50_000
PARTS = 100
# For each this many bytes of orders, `random` makes a record, and a wide schema has a field.
BYTES_PER_RANDOM_RECORD = 200
BYTES_PER_FIELD = 10_000
VERSIONS = 10


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:8.3f} s wall {self.cpu:7.2f} s CPU {self.megabytes:6.1f} MB"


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
        endless = itertools.cycle(orders())
        has_room = itertools.takewhile(lambda _: file.tell() < size, endless)
        fastavro.writer(file, SCHEMA, has_room)


def damaged(line: bytes, number: int) -> bytes:
    """The line cut short, or with a value of the wrong type, by turns."""
    return (
        line[:40] + b"\n" if number % 2 else line.replace(b'"status":"', b'"status":"X')
    )


def wide_schema(width: int, version: int) -> dict[str, Any]:
    """A record of `width` fields. Each version widens another twentieth, and adds a field."""
    fields = [
        {
            "name": f"f{number}",
            "type": "long" if number % 20 < version else "int",
            "default": 0,
        }
        for number in range(width + version)
    ]
    return {"type": "record", "name": "Wide", "fields": fields}


def make_inputs(binary: Path, size: int, folder: Path) -> None:
    """Writes the files that the rows name. `parts` holds the same orders, in partitions."""
    (folder / "order.avsc").write_text(json.dumps(SCHEMA))
    make_file(folder / "orders.avro", size)
    run([binary, "cat", "orders.avro"], folder / "orders.jsonl")
    step = (folder / "orders.avro").stat().st_size // PARTS + 1
    for number in range(PARTS):
        part = f"parts/day={number // 10}/part-{number % 10}.avro"
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        split = f"--split={number * step}..{(number + 1) * step}"
        command: list[str | Path] = [binary, "concat", "orders.avro", split, "-o", part]
        subprocess.run(command, cwd=folder, check=True)
    (folder / "parts/_SUCCESS").touch()
    with (
        (folder / "orders.jsonl").open("rb") as good,
        (folder / "dirty.jsonl").open("wb") as dirty,
    ):
        for number, line in enumerate(good):
            dirty.write(line if number % 100 else damaged(line, number // 100))
    fields = SCHEMA["fields"][:-2]
    (folder / "flat.avsc").write_text(json.dumps(SCHEMA | {"fields": fields}))
    flat = "--reader-schema=flat.avsc"
    run([binary, "cat", "--format=csv", flat, "orders.avro"], folder / "flat.csv")
    run([binary, "cat", "--format=csv", "orders.avro"], folder / "orders.csv")
    (folder / "history").mkdir()
    for version in range(1, VERSIONS + 1):
        schema = wide_schema(size // BYTES_PER_FIELD, version)
        (folder / f"history/v{version}.avsc").write_text(json.dumps(schema))


def run(command: list[str | Path], output: Path) -> Cost:
    """Runs `command` in the folder of `output`.

    A child of this process would count this process's memory as its own, so `time` starts it.
    """
    with output.open("wb") as sink:
        # The wall time that `time` reports is too coarse for the small file.
        start = time.perf_counter()
        timed = subprocess.run(
            ["time", "--format", "%U %S %M", *command],
            cwd=output.parent,
            stdout=sink,
            stderr=subprocess.PIPE,
            check=True,
        )
        wall = time.perf_counter() - start
    user, system, kilobytes = map(float, timed.stderr.split()[-3:])
    return Cost(wall, user + system, kilobytes * 1024 / 1e6)


def json_lines(path: Path) -> object:
    """The first round of orders, and the number of lines after it."""
    with path.open("rb") as lines:
        first = [json.loads(line) for line in itertools.islice(lines, DISTINCT_ORDERS)]
        return first, sum(1 for _ in lines)


def indented_json(path: Path) -> object:
    """The first record, and the number of records."""
    with path.open("rb") as lines:
        first = b"".join(itertools.takewhile(lambda line: line != b"}\n", lines))
        return json.loads(first + b"}"), sum(line == b"}\n" for line in lines)


def record_count(path: Path) -> object:
    return json.loads(path.read_text())["records"]


def datums(path: Path) -> object:
    """A hash of the records of a container file."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        blocks: Iterator[Any] = iter(fastavro.block_reader(file))
        for block in blocks:
            digest.update(block.bytes_.getvalue())
    return digest.digest()


def block_counts(path: Path) -> object:
    """The number of records in a container file."""
    with path.open("rb") as file:
        blocks: Iterator[Any] = iter(fastavro.block_reader(file))
        return sum(block.num_records for block in blocks)


@dataclass
class Row:
    name: str
    # The arguments of `avro-serde`. RECORDS stands for a number that grows with the input.
    ours: str
    # The arguments of Python, if fastavro can do the job.
    theirs: list[str] | None = None
    # What must be the same in the two outputs.
    content: Callable[[Path], object] = Path.read_bytes


ROWS = [
    Row("cat", "cat orders.avro", ["-m", "fastavro", "orders.avro"], json_lines),
    Row(
        "cat-pretty",
        "cat --pretty orders.avro",
        ["-m", "fastavro", "--pretty", "orders.avro"],
        indented_json,
    ),
    Row(
        "write",
        "write --schema order.avsc orders.jsonl",
        ["-c", FASTAVRO_WRITE, "order.avsc", "orders.jsonl"],
        datums,
    ),
    Row(
        "write-rejects",
        "write --schema order.avsc dirty.jsonl --rejects rejects.jsonl",
        ["-c", FASTAVRO_REJECTS, "order.avsc", "dirty.jsonl", "rejects.jsonl"],
        datums,
    ),
    Row("write-inferred", "write orders.jsonl"),
    Row("write-csv", "write --schema order.avsc orders.csv"),
    Row("write-csv-inferred", "write flat.csv"),
    # The schema has no arrays or maps, since fastavro would make them larger than we do.
    Row(
        "random",
        "random --schema flat.avsc --count RECORDS",
        ["-c", FASTAVRO_RANDOM, "flat.avsc", "RECORDS"],
        block_counts,
    ),
    Row("check", "check --mode backward-transitive history"),
    Row("diff", "diff history/v1.avsc history/v10.avsc"),
    Row("count", "count orders.avro", ["-c", FASTAVRO_COUNT, "orders.avro"]),
    Row("count-folder", "count parts", ["-c", FASTAVRO_COUNT, "parts"]),
    Row("concat-folder", "concat parts"),
    Row(
        "info",
        "info --json orders.avro",
        ["-c", FASTAVRO_INFO, "orders.avro"],
        record_count,
    ),
    Row(
        "verify",
        "verify --json orders.avro",
        ["-c", FASTAVRO_VERIFY, "orders.avro"],
        record_count,
    ),
    Row(
        "concat-select",
        "concat --fields status,id,email orders.avro",
        ["-c", FASTAVRO_SELECT, "order.avsc", "status,id,email", "orders.avro"],
        datums,
    ),
    Row(
        "concat-recompress",
        "concat --codec deflate orders.avro",
        ["-c", FASTAVRO_RECOMPRESS, "orders.avro"],
        datums,
    ),
]


def measure(binary: Path, row: Row, folder: Path) -> None:
    records = str((folder / "orders.avro").stat().st_size // BYTES_PER_RANDOM_RECORD)

    def filled(arguments: list[str]) -> list[str]:
        return [
            records if argument == "RECORDS" else argument for argument in arguments
        ]

    ours = run([binary, *filled(row.ours.split())], folder / "ours")
    print(f"{row.name:18} avro-serde {ours}", flush=True)
    if row.theirs is None:
        return
    theirs = run([*PYTHON, *filled(row.theirs)], folder / "theirs")
    ratios = f"{theirs.wall / ours.wall:.1f}x by wall time"
    if ours.cpu > 0:
        ratios += f", {theirs.cpu / ours.cpu:.1f}x by CPU time"
    print(f"{'':18} fastavro   {theirs}  {ratios}", flush=True)
    if row.content(folder / "ours") != row.content(folder / "theirs"):
        sys.exit(f"{row.name}: the outputs differ")


def main(binary: str, megabytes: str = "200", *names: str) -> None:
    if unknown := set(names) - {row.name for row in ROWS}:
        sys.exit(f"no such rows: {', '.join(sorted(unknown))}")
    program, large = Path(binary).resolve(), int(float(megabytes) * 10**6)
    for size in (large // 100, large):
        with tempfile.TemporaryDirectory() as scratch:
            make_inputs(program, size, Path(scratch))
            print(f"{size / 1e6:g} MB, fastavro {fastavro.__version__}")
            for row in ROWS:
                if row.name in names or not names:
                    measure(program, row, Path(scratch))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
