//! Times `avro_serde` against its peers and against hand-written code, and prints one table.
//!
//! Arguments select the rows whose names contain them. `PASSES` sets how many passes each
//! contestant gets, and `CHART` names a file for the chart.

mod chart;
mod columns;
mod datums;
mod dynamic;
mod entrants;
mod floor;
mod formats;
mod framings;
mod harness;
mod records;
#[cfg(feature = "registry")]
mod registry;
mod shapes;
mod startup;
mod types;

#[allow(dead_code, unused_imports, unused_macros, reason = "the floor needs only a part")]
#[path = "../../src/error.rs"]
mod error;
#[allow(dead_code, reason = "the floor needs only a part")]
#[path = "../../src/limits.rs"]
mod limits;
#[allow(dead_code, unused_imports, unexpected_cfgs, reason = "the floor needs only a part")]
#[path = "../../src/wire/mod.rs"]
mod wire;

use harness::Suite;

fn main() {
    let passes =
        std::env::var("PASSES").map_or(25, |passes| passes.parse().expect("PASSES is a number"));
    let mut suite = Suite::new(std::env::args().skip(1).collect(), passes);
    for run in [
        datums::run,
        formats::run,
        types::run,
        framings::run,
        startup::run,
        dynamic::run,
        shapes::run,
        columns::run,
    ] {
        run(&mut suite);
    }
    #[cfg(feature = "registry")]
    registry::run(&mut suite);
    if let Some(path) = std::env::var_os("CHART") {
        std::fs::write(path, chart::draw(&suite.rows))
            .expect("CHART is a path that can be written");
    }
}
