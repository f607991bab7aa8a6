use std::fs;
use std::process::Command;

use avro_serde::container::{Reader, WriterBuilder};
use pretty_assertions::assert_eq;

use crate::support::*;

#[test]
#[ignore = "needs AVRO_PYTHON, an interpreter with fastavro and its codecs"]
fn fastavro_reads_our_files_and_we_read_and_extend_its_files() {
    let python = std::env::var_os("AVRO_PYTHON").expect("AVRO_PYTHON must name an interpreter");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop/files_echo.py");
    let folder = tempfile::tempdir().unwrap();
    let (ours, theirs) = (folder.path().join("ours.avro"), folder.path().join("theirs.avro"));
    for codec in codecs() {
        let options = WriterBuilder::new(row_schema()).codec(codec).metadata("owner", "ops");
        fs::write(&ours, write(options, &rows(0..10_000))).unwrap();
        for count in [10_000, 10_001] {
            assert!(
                Command::new(&python)
                    .arg(script)
                    .args([&ours, &theirs])
                    .status()
                    .unwrap()
                    .success()
            );
            let mut file = Reader::new(fs::File::open(&theirs).unwrap()).unwrap();
            assert_eq!(file.header().codec(), codec);
            assert_eq!(file.header().metadata()["owner"], b"ops");
            assert!(file.records::<Row>().map(Result::unwrap).eq(rows(0..count)), "{codec}");

            fs::copy(&theirs, &ours).unwrap();
            let file = fs::File::options().read(true).append(true).open(&ours).unwrap();
            let mut out = WriterBuilder::new(row_schema()).append_to(file).unwrap();
            out.append(&rows(count..count + 1)[0]).unwrap();
            out.finish().unwrap();
        }
    }
}
