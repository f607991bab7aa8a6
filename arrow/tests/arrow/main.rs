//! The tests of `avro_serde_arrow`. `AVRO_CASES` sets how many seeds the property test gets.

#![allow(unexpected_cfgs, reason = "the shared modules name the features of the core")]

mod bad_input;
#[allow(dead_code, reason = "shared with the core's conformance tests")]
#[path = "../../../tests/conformance/cases.rs"]
mod cases;
mod compare;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/confine.rs"]
mod confine;
mod conformance;
mod fast_paths;
#[allow(dead_code, reason = "shared with the core's property tests")]
#[path = "../../../tests/generate/mod.rs"]
mod generate;
mod peer;
mod property;
mod reading;
#[cfg(target_os = "linux")]
mod scale;
mod schemas;
mod support;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "shared with the core's tests of limits")]
#[path = "../../../tests/limits/text.rs"]
mod text;
mod writing;

#[test]
fn generated_data_gives_the_columns_of_its_values_and_writes_back() {
    let cases = std::env::var("AVRO_CASES").map_or(1000, |cases| cases.parse().unwrap());
    let mut with_rows = 0;
    for seed in 0..cases {
        let mut random = fastrand::Rng::with_seed(seed);
        let input: Vec<u8> = (0..random.usize(32..4096)).map(|_| random.u8(..)).collect();
        let rows = std::panic::catch_unwind(|| property::columns(&input));
        with_rows += u64::from(rows.unwrap_or_else(|_| panic!("seed {seed} fails")) > 0);
    }
    assert!(with_rows > cases / 4, "only {with_rows} of {cases} cases gave rows");
}
