//! Times `avro_serde` against its peers and against hand-written code, and prints one table.
//!
//! Arguments select the rows whose names contain them. `PASSES` sets how many passes each
//! contestant gets.

mod datums;
mod entrants;
mod floor;
mod harness;
mod records;

#[allow(dead_code, unused_imports, reason = "the floor needs only a part")]
#[path = "../../src/error.rs"]
mod error;
#[allow(dead_code, unused_imports, reason = "the floor needs only a part")]
#[path = "../../src/wire/mod.rs"]
mod wire;

use harness::Suite;

fn main() {
    let passes = std::env::var("PASSES").map_or(25, |passes| passes.parse().expect("PASSES is a number"));
    let mut suite = Suite::new(std::env::args().skip(1).collect(), passes);
    datums::run(&mut suite);
}
