//! What was one of several named branches is never written as a type of another name.

use avro_serde::{Encoder, Schema, Value, from_slice, to_vec};
use pretty_assertions::assert_eq;
use serde::Serialize;

use crate::common::{bytes, record, schema};

fn door(name: &str) -> Schema {
    record(name, r#"{"name": "door", "type": "int"}"#)
}

fn optional(inner: &Schema) -> Schema {
    schema(&format!(r#"["null", {inner}]"#))
}

#[test]
fn a_value_keeps_its_branch_under_a_schema_without_rivals() {
    let both = schema(&format!("[{}, {}]", door("Opened"), door("Closed")));
    let closed: Value = from_slice(&bytes("02 06"), &both).unwrap();
    assert_eq!(to_vec(&closed, &door("v2.Closed")).unwrap(), bytes("06"));
    assert_eq!(to_vec(&closed, &optional(&door("Closed"))).unwrap(), bytes("02 06"));
    for other in [door("Opened"), optional(&door("Opened"))] {
        assert_eq!(
            to_vec(&closed, &other).unwrap_err().message(),
            "the value has the branch Closed, the schema needs record Opened"
        );
    }
}

#[test]
fn a_variant_without_a_schema_is_written_only_as_the_record_of_its_name() {
    #[derive(Serialize)]
    enum Event {
        Opened { door: i32 },
        Closed { door: i32 },
    }
    for (target, datum) in [(door("Opened"), "06"), (optional(&door("Opened")), "02 06")] {
        let encoder = Encoder::new(&target);
        assert_eq!(encoder.encode(&Event::Opened { door: 3 }).unwrap(), bytes(datum));
        assert_eq!(
            encoder.encode(&Event::Closed { door: 3 }).unwrap_err().message(),
            "the value has the variant Closed, the schema needs record Opened"
        );
    }
}

#[test]
fn a_symbol_does_not_move_to_a_rival_enum() {
    let [colour, alert] = ["Colour", "Alert"].map(|name| {
        schema(&format!(r#"{{"type": "enum", "name": "{name}", "symbols": ["RED"]}}"#))
    });
    let both = schema(&format!("[{colour}, {alert}]"));
    let red_alert: Value = from_slice(&bytes("02 00"), &both).unwrap();
    assert_eq!(to_vec(&red_alert, &alert).unwrap(), bytes("00"));
    assert_eq!(
        to_vec(&red_alert, &colour).unwrap_err().message(),
        "the value has the branch Alert, the schema needs enum Colour"
    );
}
