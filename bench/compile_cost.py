"""Compares the compile time and code size of 100 derived structs with serde_json's.

Usage: python3 bench/compile_cost.py. It needs cargo, and `size` from binutils.
"""

import os
import random
import resource
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = ROOT / "target" / "compile_cost"
ROUNDS = 4
TYPES = ["i64", "i32", "String", "f64", "bool", "Option<String>", "Vec<i64>", "String"]
# For each program: its extra derive, and how it reads a `T` from `bytes` and writes it again.
PROGRAMS = {
    "json": ("", "serde_json::to_vec(&serde_json::from_slice::<T>(bytes).ok()?).ok()"),
    "avro": (
        ", avro_serde::AvroSchema",
        (
            "let schema = avro_serde::Schema::of::<T>().ok()?;"
            "avro_serde::to_vec(&avro_serde::from_slice::<T>(bytes, schema).ok()?, schema).ok()"
        ),
    ),
}


def source(derive: str, body: str, count: int) -> str:
    """A program with `count` structs of ten fields. Every fourth holds the one before it."""
    chooser = random.Random(7)
    lines = []
    for number in range(count):
        types = [chooser.choice(TYPES) for _ in range(10)]
        if number % 4 == 3:
            types[5] = f"S{number - 1}"
        fields = ", ".join(f"field_{number}_{index}: {name}" for index, name in enumerate(types))
        lines.append(f"#[derive(serde::Serialize, serde::Deserialize{derive})]")
        lines.append(f"struct S{number} {{ {fields} }}")
        lines.append(f"fn f{number}(bytes: &[u8]) -> Option<Vec<u8>> {{ type T = S{number}; {body} }}")
    functions = ", ".join(f"f{number} as fn(&[u8]) -> Option<Vec<u8>>" for number in range(count))
    lines.append(f"fn main() {{ std::hint::black_box([{functions}]); }}")
    return "\n".join(lines)


def build(name: str, text: str, release: bool) -> tuple[float, int]:
    """The CPU seconds that the program takes to build, and its bytes of code and constants."""
    (PROJECT / "src" / "bin" / f"{name}.rs").write_text(text)
    command = ["cargo", "build", "--quiet", "--bin", name, *(["--release"] if release else [])]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=PROJECT, check=True, env={**os.environ, "CARGO_INCREMENTAL": "0"})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    binary = PROJECT / "target" / ("release" if release else "debug") / name
    sizes = subprocess.run(["size", binary], check=True, capture_output=True, text=True).stdout
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, sum(map(int, sizes.splitlines()[1].split()[:2]))


def main() -> None:
    (PROJECT / "src" / "bin").mkdir(parents=True, exist_ok=True)
    (PROJECT / "Cargo.toml").write_text(
        '[package]\nname = "compile_cost"\nedition = "2024"\n[workspace]\n[dependencies]\n'
        'avro_serde = { path = "../..", default-features = false, features = ["derive"] }\n'
        'serde = { version = "1", features = ["derive"] }\nserde_json = "1"\n'
    )
    print("| Profile | Crate | CPU seconds | KB in all | KB for each struct |\n|---|---|--:|--:|--:|")
    for release in (True, False):
        # This also builds the dependencies, which are not timed.
        fixed = {name: build(name, source(*parts, 4), release)[1] for name, parts in PROGRAMS.items()}
        rounds = [
            {name: build(name, source(*parts, 100), release) for name, parts in PROGRAMS.items()}
            for _ in range(ROUNDS)
        ]
        for name in PROGRAMS:
            seconds, size = min(results[name] for results in rounds)
            profile, each = "release" if release else "debug", (size - fixed[name]) / 96_000
            print(f"| {profile} | {name} | {seconds:.1f} | {size // 1000} | {each:.1f} |", flush=True)


if __name__ == "__main__":
    main()
