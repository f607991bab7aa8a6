use avro_serde::{Accessor, Decoder, Schema, Value, differences};
use pretty_assertions::assert_eq;

use crate::common::{bytes, record, schema};

fn order() -> Schema {
    record(
        "Order",
        r#"{"name": "id", "type": "long"},
           {"name": "billing", "type": {"type": "record", "name": "Address", "fields": [{"name": "city", "type": "string"}, {"name": "zip", "type": "int"}]},
            "default": {"city": "X", "zip": 1}},
           {"name": "shipping", "type": ["null", "Address"]},
           {"name": "stops", "type": {"type": "map", "values": {"type": "array", "items": "Address"}}},
           {"name": "payment", "type": [
               "string",
               {"type": "record", "name": "Card", "fields": [{"name": "number", "type": "int"}, {"name": "owner", "type": "string"}]},
               {"type": "record", "name": "Cash", "fields": [{"name": "coins", "type": "int"}]}
           ]}"#,
    )
}

const SHIPPED: &str = "02  0261 04  02 0262 06  02 026b 02 0263 08 00 00  02 0a 0264";
const COLLECTED: &str = "04  0261 06  00  00  04 0c";

#[track_caller]
fn read(writer: &Schema, paths: &[&str], datum: &str) -> String {
    let reader = writer.project(paths).unwrap();
    assert_eq!(reader.to_string().parse::<Schema>().unwrap(), reader);
    Decoder::new(writer, &reader).unwrap().decode::<Value>(&bytes(datum)).unwrap().to_string()
}

#[test]
fn paths_pass_through_options_collections_and_unions() {
    let paths = ["payment.owner", "stops.zip", "shipping.city", "id"];
    assert_eq!(
        read(&order(), &paths, SHIPPED),
        r#"{"id":1,"shipping":{"city":"b"},"stops":{"k":[{"zip":4}]},"payment":{"owner":"d"}}"#
    );
    assert_eq!(
        read(&order(), &paths, COLLECTED),
        r#"{"id":2,"shipping":null,"stops":{},"payment":{}}"#
    );
}

#[test]
fn a_path_keeps_everything_beneath_its_end() {
    assert_eq!(
        read(&order(), &["billing.zip", "billing"], SHIPPED),
        r#"{"billing":{"city":"a","zip":2}}"#
    );
    assert_eq!(read(&order(), &[], SHIPPED), "{}");
}

#[test]
fn the_second_form_of_a_type_has_a_suffix_and_an_alias() {
    let projected = order().project(["billing.zip", "shipping", "stops.zip"]).unwrap();
    let expected = record(
        "Order",
        r#"{"name": "billing", "type": {"type": "record", "name": "Address", "fields": [{"name": "zip", "type": "int"}]}, "default": {"city": "X", "zip": 1}},
           {"name": "shipping", "type": ["null", {"type": "record", "name": "Address_2", "aliases": ["Address"],
               "fields": [{"name": "city", "type": "string"}, {"name": "zip", "type": "int"}]}]},
           {"name": "stops", "type": {"type": "map", "values": {"type": "array", "items": "Address"}}}"#,
    );
    assert_eq!(projected, expected);
    assert_eq!(projected.root().field("billing").unwrap().default_datum(), Some(&[2][..]));
}

#[test]
fn a_recursive_type_is_projected_level_by_level() {
    let list = record(
        "Node",
        r#"{"name": "n", "type": "int"}, {"name": "next", "type": ["null", "Node"]}"#,
    );
    let datum = "02 02 04 02 06 00";
    assert_eq!(read(&list, &["next.n"], datum), r#"{"next":{"n":2}}"#);
    assert_eq!(read(&list, &["next.next"], datum), r#"{"next":{"next":{"n":3,"next":null}}}"#);
}

#[test]
fn a_wrong_path_lists_the_fields_and_suggests_another_case() {
    let error = |path: &str| order().project([path]).unwrap_err().to_string();
    assert_eq!(
        error("shipping.City"),
        r#"Order.shipping: there is no field "City" (did you mean "city"?); the fields are city, zip"#
    );
    assert_eq!(
        error("payment.iban"),
        r#"Order.payment: there is no field "iban"; the fields are number, owner, coins"#
    );
    assert_eq!(error("id.x"), r#"Order.id: there is no field "x": long has no fields"#);
}

#[test]
fn an_accessor_borrows_one_field_and_reads_no_further() {
    let (city, datum) = (Accessor::new(&order(), "billing.city").unwrap(), bytes(SHIPPED));
    assert_eq!(city.get::<&str>(&datum[..3]).unwrap().as_ptr(), datum[2..].as_ptr());
    assert_eq!(city.get::<&str>(&datum[..2]).unwrap_err().path(), "Order.billing.city");
    assert_eq!(
        Accessor::new(&order(), "stops").unwrap().get::<Value>(&datum).unwrap()["k"][0]["zip"],
        4
    );
}

#[test]
fn an_accessor_gives_none_where_a_branch_lacks_the_field() {
    for (path, shipped) in [("shipping.zip", 3), ("payment.number", 5)] {
        let accessor = Accessor::new(&order(), path).unwrap();
        assert_eq!(
            [SHIPPED, COLLECTED].map(|datum| accessor.get::<Option<i32>>(&bytes(datum)).unwrap()),
            [Some(shipped), None]
        );
        assert!(accessor.get::<i32>(&bytes(COLLECTED)).is_err());
    }
}

#[test]
fn an_accessor_refuses_a_path_to_many_values() {
    assert!(
        Accessor::new(&order(), "stops.zip")
            .unwrap_err()
            .message()
            .contains("leads to many values")
    );
}

#[track_caller]
fn listed(writer: &Schema, reader: &Schema, left: &str, right: &str) -> Vec<String> {
    let found =
        differences(&bytes(left), &bytes(right), &Decoder::new(writer, reader).unwrap()).unwrap();
    found.iter().map(ToString::to_string).collect()
}

#[test]
fn differences_are_listed_by_path_with_both_values() {
    let expected = [
        "id: 1 and 2",
        "billing.zip: 2 and 3",
        r#"shipping: {"city":"b","zip":3} and null"#,
        r#"stops["k"]: [{"city":"c","zip":4}] and nothing"#,
        r#"payment: {"number":5,"owner":"d"} and {"coins":6}"#,
    ];
    assert_eq!(listed(&order(), &order(), SHIPPED, COLLECTED), expected);
    assert_eq!(
        listed(&order(), &order().project(["billing.city"]).unwrap(), SHIPPED, COLLECTED),
        [""; 0]
    );
}

#[test]
fn the_order_of_a_map_and_a_nan_are_no_difference() {
    let map = schema(r#"{"type": "map", "values": "float"}"#);
    assert_eq!(
        listed(
            &map,
            &map,
            "04 0261 0000c07f 0262 00000000 00",
            "04 0262 00000000 0261 0000c07f 00"
        ),
        [""; 0]
    );
}
