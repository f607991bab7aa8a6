"""Decodes a container file with fastavro, and writes its records to a new one."""

import sys

import fastavro


def echo(source_path: str, target_path: str) -> None:
    with open(source_path, "rb") as source, open(target_path, "wb") as target:
        reader = fastavro.reader(source)
        metadata = {
            key: value
            for key, value in reader.metadata.items()
            if not key.startswith("avro.")
        }
        schema = reader.writer_schema
        fastavro.writer(target, schema, reader, codec=reader.codec, metadata=metadata)


if __name__ == "__main__":
    echo(sys.argv[1], sys.argv[2])
