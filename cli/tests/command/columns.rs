//! Arrow and Parquet in both directions, `--split`, and what a failure leaves behind.

use std::sync::Arc;

use avro_serde::container::WriterBuilder;
use avro_serde_arrow::arrow_array::{ArrayRef, Date32Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::data_type::FixedLenByteArrayType;
use parquet::file::metadata::KeyValue;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use pretty_assertions::assert_eq;

use crate::{Folder, USERS, numbers};

const BINARY: [&str; 2] = ["arrow", "parquet"];

impl Folder {
    /// The records of `cat ARGUMENTS` after a trip through `format`.
    #[track_caller]
    fn through(&self, format: &str, arguments: &str) -> String {
        let columns = self.run(&format!("cat -f {format} {arguments}")).bytes();
        self.written(&format!("write -f {format}"), columns)
    }

    /// Puts the numbers from 1 to `count` in a file of small blocks, and returns it.
    fn put_numbers(&self, name: &str, count: i64) -> Vec<u8> {
        let options = WriterBuilder::new(&r#""long""#.parse().unwrap()).block_size(100);
        let mut file = options.build(Vec::new()).unwrap();
        (1..=count).for_each(|number| file.append(&number).unwrap());
        self.put(name, file.finish().unwrap());
        self.get(name)
    }
}

#[test]
fn records_and_schema_return_from_files_and_pipes() {
    let folder = Folder::new();
    for format in BINARY {
        assert_eq!(folder.through(format, "users.avro"), USERS);
        folder.run(&format!("cat users.avro -f {format} -o users.{format}")).text();
        let file = folder.run(&format!("write users.{format}")).bytes();
        assert_eq!(folder.pipe("schema", file).text(), folder.run("schema user.avsc").text());
        assert_eq!(folder.written(&format!("write -s user.avsc users.{format}"), ""), USERS);
    }
}

#[test]
fn unions_and_enums_return() {
    let folder = Folder::new();
    folder.put("u.avsc", r#"["null", "long", {"type": "enum", "name": "E", "symbols": ["A"]}]"#);
    folder.pipe("write -s u.avsc -o u.avro", "1 null \"A\"").text();
    for (format, option) in [("arrow", ""), ("arrow", " --simple-types"), ("parquet", "")] {
        assert_eq!(folder.through(format, &format!("u.avro{option}")), "1\nnull\n\"A\"\n");
    }
}

#[test]
fn the_options_of_cat_apply() {
    let folder = Folder::new();
    folder.put(
        "new.avsc",
        r#"{"type": "record", "name": "User", "fields": [
            {"name": "id", "type": "long"}, {"name": "age", "type": "int", "default": 7}]}"#,
    );
    folder.pipe("write -s new.avsc -o new.avro", r#"{"id": 3, "age": 8}"#).text();
    for format in ["arrow", "parquet", "csv"] {
        let through = |arguments| folder.through(format, arguments);
        assert_eq!(
            through("users.avro new.avro absent.avro --fields id -n 3"),
            "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n"
        );
        assert_eq!(through("users.avro -n 0"), "");
        assert_eq!(
            through("new.avro users.avro --reader-schema new.avsc -n 2"),
            "{\"id\":3,\"age\":8}\n{\"id\":1,\"age\":7}\n"
        );
        folder
            .run(&format!("cat -f {format} users.avro new.avro"))
            .fails("new.avro", "--reader-schema");
    }
}

#[test]
fn dates_of_the_legacy_calendar_keep_their_meaning() {
    let folder = Folder::new();
    folder.put("day.avsc", r#"{"type": "int", "logicalType": "date"}"#);
    let (day, legacy) = ("\"1000-01-01\"\n", "--metadata org.apache.spark.legacyDateTime=");
    // The Julian count of that day.
    folder.pipe(&format!("write -s day.avsc -o old.avro {legacy}"), "-354280").text();
    assert_eq!(folder.run("cat old.avro").text(), day);
    assert_eq!(folder.written(&format!("write -s day.avsc {legacy}"), day), day);
    folder.pipe("write -s day.avsc -o new.avro", day).text();
    for format in BINARY {
        assert_eq!(folder.through(format, "old.avro new.avro"), day.repeat(2));
        assert_eq!(folder.through(format, "new.avro old.avro"), day.repeat(2));
        let columns = folder.run(&format!("cat -f {format} new.avro")).bytes();
        let refused = folder.pipe(&format!("write -f {format} {legacy}"), columns);
        refused.fails("standard input: record 1", "legacy calendar");
    }
}

#[test]
fn an_old_date_in_a_parquet_file_of_the_legacy_calendar_is_refused() {
    let parquet = |(key, value): (&str, &str), days: i32| {
        let column: ArrayRef = Arc::new(Date32Array::from(vec![0, days]));
        let batch = RecordBatch::try_from_iter([("day", column)]).unwrap();
        let mut file = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
        file.write(&batch).unwrap();
        file.append_key_value_metadata(KeyValue::new(key.to_owned(), value.to_owned()));
        file.into_inner().unwrap()
    };
    let folder = Folder::new();
    let days = |second| format!("{{\"day\":\"1970-01-01\"}}\n{{\"day\":\"{second}\"}}\n");
    for entry in [("org.apache.spark.legacyDateTime", ""), ("org.apache.spark.version", "2.4.8")] {
        assert_eq!(folder.written("write -f parquet", parquet(entry, 1)), days("1970-01-02"));
        let refused = folder.pipe("write -f parquet", parquet(entry, -354_280));
        refused.fails("standard input: record 2", "legacy calendar");
    }
    let recent = parquet(("org.apache.spark.version", "3.5.0"), -354_280);
    assert_eq!(folder.written("write -f parquet", recent), days("1000-01-06"));
}

#[test]
fn parquets_intervals_and_uuids_keep_their_meaning() {
    let schema = "message m {
        required fixed_len_byte_array(12) age (INTERVAL);
        required fixed_len_byte_array(16) id (UUID);
        required group gaps (LIST) {
            repeated group list { optional fixed_len_byte_array(12) element (INTERVAL); }
        }
    }";
    let interval = [14, 3, 3_000_000_000].map(u32::to_le_bytes).concat();
    let schema = parse_message_type(schema).unwrap().into();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let in_list = (Some(&[2, 1][..]), Some(&[0, 1][..]));
    for (value, (definitions, repetitions)) in
        [(interval.clone(), (None, None)), ((0..16).collect(), (None, None)), (interval, in_list)]
    {
        let mut column = group.next_column().unwrap().unwrap();
        let typed = column.typed::<FixedLenByteArrayType>();
        typed.write_batch(&[value.into()], definitions, repetitions).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let expected = r#"{"age":AGE,"id":"00010203-0405-0607-0809-0a0b0c0d0e0f","gaps":[AGE,null]}"#;
    assert_eq!(
        Folder::new().written("write -f parquet", file.into_inner().unwrap()).trim_end(),
        expected.replace("AGE", r#"{"months":14,"days":3,"millis":3000000000}"#)
    );
}

#[test]
fn lists_and_maps_have_the_names_that_parquet_requires() {
    let folder = Folder::new();
    let list = r#"{"type": "array", "items": {"type": "enum", "name": "E", "symbols": ["A"]}}"#;
    folder.put("m.avsc", format!(r#"{{"type": "map", "values": {list}}}"#));
    folder.pipe("write -s m.avsc -o m.avro", r#"{"a":["A"]}"#).text();
    folder.run("cat m.avro -f parquet -o m.parquet").text();
    let file = SerializedFileReader::try_from(folder.path("m.parquet").as_path()).unwrap();
    let columns = file.metadata().file_metadata().schema_descr().columns();
    let paths: Vec<_> = columns.iter().map(|column| column.path().string()).collect();
    assert_eq!(paths, ["value.key_value.key", "value.key_value.value.list.element"]);
    let back = folder.run("write m.parquet").bytes();
    assert_eq!(folder.pipe("schema", &back).text(), folder.run("schema m.avsc").text());
    assert_eq!(folder.pipe("cat", back).text(), "{\"a\":[\"A\"]}\n");
}

#[test]
fn splits_give_each_record_once() {
    let folder = Folder::new();
    folder.put_numbers("n.avro", 1000);
    let ranges = ["..1", "1..700", "700..700", "700..1501", "1501..", "99999..100000"];
    let splits = ranges.map(|range| format!("n.avro --split {range}"));
    let parts = splits.each_ref().map(|split| folder.run(&format!("cat {split}")).text());
    assert_eq!(parts.concat(), numbers(1000));
    assert_eq!(parts.iter().filter(|part| !part.is_empty()).count(), 3);
    for format in BINARY {
        assert_eq!(splits.each_ref().map(|split| folder.through(format, split)), parts);
    }
    folder.run("cat --split 0..9").fails("standard input: --split", "needs a file");
    assert!(folder.run("cat n.avro --split 9..1").stderr.contains("ends before it starts"));
}

#[test]
fn damage_is_salvaged_or_leaves_nothing_that_looks_whole() {
    let folder = Folder::new();
    let whole = folder.put_numbers("n.avro", 1000);
    folder.put("cut.avro", &whole[..whole.len() - 20]);
    let salvaged = folder.run("cat cut.avro --salvage");
    folder.put("kept", "old");
    for format in ["json", "csv", "arrow", "parquet"] {
        folder.run(&format!("cat -f {format} cut.avro -o kept")).fails("cut.avro", "");
        assert_eq!(folder.get("kept"), b"old");
        let columns = folder.run(&format!("cat -f {format} cut.avro --salvage"));
        assert_eq!((columns.code, &columns.stderr), (0, &salvaged.stderr));
        let write = format!("write -s long.avsc -f {format}");
        assert_eq!(folder.written(&write, columns.stdout).as_bytes(), salvaged.stdout);
    }
    for format in BINARY {
        let partial = folder.run(&format!("cat -f {format} cut.avro")).stdout;
        folder.pipe(&format!("write -f {format} -o kept"), partial).fails("standard input", "");
        folder.run(&format!("write -f {format} users.avro -o kept")).fails("users.avro", "");
        assert_eq!(folder.get("kept"), b"old");
        assert_eq!(folder.through(format, "cut.avro -n 3"), numbers(3));
    }
    let partial = folder.pipe("write -s long.avsc", "1 2 x").stdout;
    let read = folder.pipe("cat", partial);
    assert_eq!((read.code, read.stdout), (2, b"1\n2\n".to_vec()));
}

#[test]
fn errors_name_the_record_and_the_field() {
    let folder = Folder::new();
    let csv = format!("n\n{}3000000000\n", numbers(9000));
    folder.pipe("write -f csv -o n.avro", csv).text();
    folder.put(
        "n.avsc",
        r#"{"type": "record", "name": "N", "fields": [{"name": "n", "type": "int"}]}"#,
    );
    for format in BINARY {
        let columns = folder.run(&format!("cat -f {format} n.avro")).bytes();
        let write = |schema| folder.pipe(&format!("write -f {format} -s {schema}"), &columns);
        write("n.avsc").fails("standard input: record 9001: N.n: ", "3000000000");
        write("user.avsc").fails("standard input: User.id: ", "no column");
    }
    folder.put(
        "d.avsc",
        r#"{"type": "record", "name": "R", "fields": [{"name": "wait", "type":
            {"type": "fixed", "name": "D", "size": 12, "logicalType": "duration"}}]}"#,
    );
    folder.run("write -s d.avsc -o d.avro").text();
    folder.run("cat -f parquet d.avro").fails("d.avro: wait: a duration", "--fields");
    folder.run("decode -s long.avsc -f arrow").fails("only `cat` writes", "");
}
