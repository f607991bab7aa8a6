//! The command and the generator on the public cases in the folder that `AVRO_CONFORMANCE` names.

#[path = "../../../tests/conformance/cases.rs"]
#[expect(dead_code, reason = "the library's tests use the rest")]
mod cases;
mod files;
mod generated;
mod scratch;
