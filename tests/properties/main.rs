//! Seeded runs of the checks that `fuzz/` also runs, and exhaustive checks of the wire encodings.
//!
//! `AVRO_CASES` sets how many seeds each check gets.

mod checks;
#[path = "../common/mod.rs"]
mod common;
#[cfg(feature = "random")]
mod diff;
#[path = "../generate/mod.rs"]
mod generate;
mod naive;
mod regressions;
#[cfg(feature = "derive")]
mod shortcuts;
mod skips;
#[cfg(feature = "derive")]
mod unknown;
mod values;
mod wire;

use checks::Outcome;
use generate::{Datum, Model, Source};

/// Runs `check` on the bytes of each seed. A good share of cases must get through.
fn run(check: impl Fn(&[u8]) -> Outcome + std::panic::RefUnwindSafe) {
    let cases = std::env::var("AVRO_CASES").map_or(500, |cases| cases.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..cases {
        let mut random = fastrand::Rng::with_seed(seed);
        let input: Vec<u8> = (0..random.usize(32..2048)).map(|_| random.u8(..)).collect();
        let outcome = std::panic::catch_unwind(|| check(&input));
        let outcome = outcome.unwrap_or_else(|_| panic!("seed {seed} fails"));
        accepted += u64::from(outcome == Outcome::Accepted);
    }
    assert!(accepted > cases / 4, "only {accepted} of {cases} cases were accepted");
}

#[test]
fn generated_datums_end_at_the_edge_of_their_allocation() {
    run(|input| {
        let mut source = Source::new(input);
        let schema = Model::generate(&mut source).schema();
        let Some(datum) = Datum::generate(schema.root(), &mut source) else {
            return Outcome::Abandoned;
        };
        let mut bytes = datum.encode_freely(&mut source);
        assert_eq!(bytes.capacity(), bytes.len());
        source.damage(&mut bytes);
        assert_eq!(bytes.capacity(), bytes.len());
        Outcome::Accepted
    });
}

#[test]
fn what_parses_prints_and_parses_again() {
    run(|input| {
        let mut source = Source::new(input);
        let mut text = Model::generate(&mut source).evolved(&mut source).json().into_bytes();
        if source.one_in(2) {
            source.damage(&mut text);
        }
        checks::schema(&text)
    });
}

#[test]
fn exactly_the_valid_datums_decode_and_they_encode_and_skip_alike() {
    run(checks::datum);
}

#[test]
fn programs_projections_and_reports_agree_with_the_naive_resolver() {
    run(checks::resolution);
}

#[cfg(feature = "derive")]
#[test]
fn typed_reads_agree_with_reads_into_values() {
    run(checks::typed);
}

#[test]
fn json_reads_back_and_the_sort_order_agrees_with_the_naive_one() {
    run(checks::text);
}

#[test]
fn files_messages_and_streams_read_back_however_they_arrive() {
    run(checks::framing);
}

#[cfg(all(feature = "derive", feature = "shortcut_switch"))]
#[test]
fn shortcuts_change_no_result() {
    run(checks::switch);
}
