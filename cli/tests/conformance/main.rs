//! The command and the generator on the public cases in the folder that `AVRO_CONFORMANCE` names.

mod build_scripts;
#[path = "../../../tests/conformance/cases.rs"]
mod cases;
mod engines;
mod files;
mod generated;
mod protocols;
mod random;
mod scratch;
