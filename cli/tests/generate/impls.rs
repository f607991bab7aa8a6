//! Constructors, `Default`, `Display`, `FromStr` and `From`.

use avro_serde::Schema;
use avro_serde_cli::{CalendarCrate, DecimalCrate, Generator};
use pretty_assertions::assert_eq;

use crate::generated::app::{Result as Mode, Settings, SettingsLate};
use crate::generated::f32::{Default as List, DefaultNext};
use crate::generated::shop::v1::{Order, OrderCoupon, Status};
use crate::generated::time::time::Link;
use crate::generated::{Tree, TreeLink};
use crate::{DEFAULTS, generate, words};

#[test]
fn default_gives_what_a_reader_gets_for_missing_fields() {
    let empty = r#"{"type": "record", "name": "Settings", "fields": []}"#.parse().unwrap();
    assert_eq!(Settings::default(), avro_serde::from_slice(b"", &empty).unwrap());
    let source: Schema = DEFAULTS.parse().unwrap();
    let datums = source.root().fields().map(|field| field.default_datum().unwrap());
    assert_eq!(
        avro_serde::to_vec(&Settings::new(), &source).unwrap(),
        Vec::from_iter(datums).concat()
    );
}

#[test]
fn new_takes_the_fields_that_have_no_default() {
    let order = Order::new(7, "Ada", 2, Vec::new()).with_coupon(Some("X".into()));
    assert_eq!((order.id, order.customer_name, order.placed_at), (7, "Ada", 2));
    assert_eq!((order.status, order.fees), (Status::New, [("rebate", -1.5)].into()));
    assert_eq!((order.coupon, order.replaces), (Some(OrderCoupon::String("X")), None));
    let leaf = Tree::new(Vec::new(), "leaf".into());
    assert_eq!(Link::new(leaf.clone()), Link { to: Box::new(leaf) });
}

#[test]
fn a_field_may_have_the_name_of_a_method() {
    let set = Settings::new().with_new(false).with_default(1).with_build(2.0).with_build_2(3.0);
    assert_eq!((set.new, set.default, set.build, set._build), (false, 1, 2.0, 3.0));
    assert_eq!(set.with_type("t".into()).r#type, "t");
}

#[test]
fn an_enum_prints_and_parses_its_symbols() {
    assert_eq!(format!("{} {:>4}", Status::InTransit, Mode::Err), "IN_TRANSIT  Err");
    assert_eq!("IN_TRANSIT".parse::<Status>().unwrap(), Status::InTransit);
    let error = "InTransit".parse::<Status>().unwrap_err();
    assert_eq!(error.to_string(), r#""InTransit" is not a symbol of shop.v1.Status"#);
}

#[test]
fn a_union_converts_from_its_branches() {
    assert_eq!(SettingsLate::from(1), SettingsLate::Int(1));
    assert_eq!(TreeLink::from(String::new()), TreeLink::String(String::new()));
    let expected = DefaultNext::Default(Box::new(List::new(1)));
    assert_eq!(DefaultNext::from(List::new(1)), expected);
    assert_eq!(DefaultNext::from(Box::new(List::new(1))), expected);

    let chrono = Generator::default().with_calendar(CalendarCrate::Chrono);
    let code = chrono.generate([("defaults.avsc", DEFAULTS)]).unwrap();
    assert!(code.contains("enum SettingsTimesItem") && !code.contains("for SettingsTimesItem"));
}

#[test]
fn a_default_that_the_chosen_type_cannot_hold_is_a_parameter() {
    let generator = Generator::default().with_uuid().with_calendar(CalendarCrate::Jiff);
    let generator = generator.with_decimal(DecimalCrate::RustDecimal);
    let wide = format!(r#""{}""#, "z".repeat(13));
    for (ty, default) in [
        (r#""string", "logicalType": "uuid""#, r#""""#),
        (r#""int", "logicalType": "time-millis""#, "-1"),
        (r#""int", "logicalType": "date""#, "2932897"),
        (r#""long", "logicalType": "timestamp-millis""#, "9223372036854775807"),
        (r#""bytes", "logicalType": "decimal", "precision": 38"#, &wide),
    ] {
        let schema = format!(
            r#"{{"type": "record", "name": "R", "fields": [
                {{"name": "f", "type": {{"type": {ty}}}, "default": {default}}}]}}"#
        );
        let code = generator.generate([("r.avsc", &schema)]).unwrap();
        assert!(code.contains("pub fn new(f: ") && !code.contains("Default for"), "{code}");
        assert!(words(&generate(&schema)).contains("Default for R"));
    }
}
