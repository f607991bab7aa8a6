//! Schemas that ask for far more than their text.

use avro_serde::{AvroSchema, Decoder, Encoder, ErrorKind, Schema, UnknownFields, Value};
use avro_serde::{compatibility, from_slice, json, to_vec};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use crate::common::schema;
use crate::confine::{confined, confined_to};
use crate::text::{array, chain, defaulted, doubling, field, list, nest, record};

#[track_caller]
fn is_refused(json: &str, why: &str) {
    for parsed in [Schema::parse(json), Schema::parse_lenient(json)] {
        let error = parsed.map(drop).unwrap_err();
        assert!(error.to_string().contains(why), "{error}");
    }
}

fn nested_records(levels: usize) -> String {
    let open =
        |level| format!(r#"{{"type":"record","name":"R{level}","fields":[{{"name":"f","type":"#);
    [(0..levels).map(open).collect(), "\"int\"".to_owned(), "}]}".repeat(levels)].concat()
}

#[test]
fn a_schema_100_000_deep_is_refused() {
    confined(|| {
        let deep = "more than 256 deep";
        is_refused(&nested_records(100_000), deep);
        is_refused(&nested_records(257), deep);
        is_refused(&nest(r#"{"type":"array","items":"#, "\"int\"", "}", 100_000), deep);
        is_refused(&nest(r#"["null",{"type":"map","values":"#, "\"int\"", "}]", 100_000), deep);
        is_refused(&nest(r#"{"type":"#, "\"int\"", "}", 100_000), deep);
        is_refused(&nest("[", "", "]", 100_000), deep);
    });
}

fn compiles_everywhere(schema: &Schema) {
    assert!(compatibility(schema, schema).is_compatible());
    assert!(!Decoder::new(schema, schema).unwrap().program().to_string().is_empty());
    assert!(avro_serde::Comparator::new(schema).is_ok());
    assert!(json::from_str::<Value>("[]", schema).is_err());
    assert!(Encoder::new(schema).encode(&true).is_err());
    assert_ne!(schema.rabin_fingerprint(), 0);
}

#[test]
fn the_deepest_schemas_are_parsed_printed_and_compiled() {
    confined(|| {
        let arrays = nest(r#"{"type":"array","items":"#, "\"int\"", "}", 255);
        let with_default = record("R", &defaulted("f", &arrays, &nest("[", "1", "]", 255)));
        for json in [nested_records(256), with_default] {
            let parsed = schema(&json);
            assert_eq!(schema(&format!("{parsed:#}")).to_string(), json);
            compiles_everywhere(&parsed);
        }
        let records = schema(&nested_records(256));
        let path = ["f"; 256].join(".");
        assert_eq!(records.project([&path]).unwrap(), records);
        assert_eq!(
            avro_serde::Accessor::new(&records, &path).unwrap().get::<i32>(&[6]).unwrap(),
            3
        );
    });
}

#[test]
fn attributes_and_defaults_100_000_deep_are_kept_as_text() {
    confined(|| {
        let deep = nest("[", "", "]", 100_000);
        let annotated = schema(&format!(r#"{{"type":"int","note":{deep}}}"#));
        assert!(format!("{annotated:#}").len() < 200 * deep.len());
        assert!(schema(&annotated.to_string()).root().attribute("note") == Some(&deep));
        let tree = record(
            "Tree",
            &defaulted("f", &array("\"Tree\""), &nest(r#"[{"f":"#, "[]", "}]", 100_000)),
        );
        assert_eq!(Schema::parse(&tree).unwrap_err().kind(), ErrorKind::Schema);
        assert_eq!(
            Schema::parse_lenient(&tree).unwrap().root().field("f").unwrap().default_datum(),
            None
        );
    });
}

#[test]
fn a_chain_of_100_000_names_that_would_print_nested_is_refused() {
    confined_to(30, 512, || {
        let mut links = chain(100_000);
        links.reverse();
        let error = Schema::parse_lenient(&format!("[{}]", links.join(","))).unwrap_err();
        assert!(error.to_string().contains("more than 256 deep"), "{error}");
    });
}

#[test]
fn a_list_of_schemas_that_would_print_too_deep_is_refused() {
    confined(|| {
        assert_eq!(
            Schema::parse_list(chain(255)).unwrap()[255].to_string().matches("record").count(),
            256
        );
        for length in [256, 10_000] {
            let error = Schema::parse_list(chain(length)).unwrap_err();
            assert_eq!(error.to_string(), "R256: types nest more than 256 deep");
        }
    });
}

#[test]
fn a_chain_of_100_000_names_that_prints_flat_is_compiled_without_recursion() {
    confined_to(60, 1024, || {
        compiles_everywhere(&schema(&format!("[{}]", chain(100_000).join(","))))
    });
}

#[test]
fn a_repeated_definition_cannot_hide_depth() {
    confined(|| {
        // The inner `Top` meets the links in order. It prints as a name, so the printer does not.
        let top = |first: &str, links: &str| {
            record("Top", &[field("first", first), field("links", &format!("[{links}]"))].join(","))
        };
        let inner = top("\"Middle\"", &chain(5_000).join(","));
        let middle = record("Middle", &[field("top", &inner), field("end", "\"R5000\"")].join(","));
        is_refused(&top(&middle, &list(5_001, |at| format!("\"R{at}\""))), "more than 256 deep");
    });
}

#[derive(AvroSchema, Serialize, Deserialize)]
struct Keeper {
    id: i32,
    #[avro(unknown_fields)]
    rest: UnknownFields,
}

#[test]
fn unknown_fields_of_long_chains_and_shared_types_are_kept() {
    confined(|| {
        let links = field("links", &format!("[\"null\",{}]", chain(5_000).join(",")));
        let uses = list(5_000, |at| field(&format!("f{at}"), &array("\"R5000\"")));
        let writer = schema(&record("Keeper", &[field("id", "\"int\""), links, uses].join(",")));
        let keeper = from_slice::<Keeper>(&[0; 5_002], &writer).unwrap();
        assert_eq!(to_vec(&keeper, &schema(&writer.to_string())).unwrap(), [0; 5_002]);
        let changed =
            schema(&writer.to_string().replace(r#""end","type":"int""#, r#""end","type":"long""#));
        assert!(to_vec(&keeper, &changed).is_err());
    });
}

/// A lenient parse drops such a default, since reading never needs a writer's.
#[track_caller]
fn default_is_refused(json: &str, why: &str) {
    let error = Schema::parse(json).map(drop).unwrap_err();
    assert!(error.to_string().contains(why), "{error}");
    let lenient = Schema::parse_lenient(json).unwrap();
    assert_eq!(lenient.root().fields().last().unwrap().default_datum().map(<[u8]>::len), None);
}

#[test]
fn a_default_that_refers_to_itself_is_refused() {
    confined(|| {
        for (ty, default) in [("\"R\"", "{}"), (r#"["R","null"]"#, "{}"), (&array("\"R\""), "[{}]")]
        {
            default_is_refused(&record("R", &defaulted("f", ty, default)), "refers to itself");
        }
    });
}

#[test]
fn a_default_that_doubles_at_each_level_is_refused() {
    confined(|| {
        let json = doubling(60, &defaulted("x", "\"int\"", "1"), r#","default":{}"#);
        default_is_refused(&json, "too large");
    });
}

#[test]
fn a_default_that_tries_two_branches_at_each_level_is_refused() {
    confined(|| {
        let other = record("B", &field("f", r#"["A","B"]"#));
        let default = nest(r#"{"f":"#, "7", "}", 100);
        default_is_refused(
            &record("A", &defaulted("f", &format!(r#"["A",{other}]"#), &default)),
            "too large",
        );
    });
}

#[test]
fn a_large_default_is_not_copied_for_each_use() {
    confined(|| {
        let large = record(
            "Large",
            &defaulted("text", "\"string\"", &format!("\"{}\"", "x".repeat(1 << 20))),
        );
        let uses = list(1_000, |at| defaulted(&format!("f{at}"), "\"Large\"", "{}"));
        default_is_refused(&record("R", &[field("first", &large), uses].join(",")), "too large");
    });
}

#[test]
fn a_long_namespace_is_not_copied_for_each_name() {
    confined(|| {
        let name = format!("{}.R", "n".repeat(1 << 20));
        let fixed = |at| format!(r#"{{"type":"fixed","name":"F{at}","size":1}}"#);
        for ty in [list(10_000, fixed), list(10_000, |at| format!("\"F{at}\""))] {
            is_refused(&record(&name, &field("f", &format!("[{ty}]"))), "namespace is too long");
        }
    });
}

#[test]
fn long_names_are_not_copied_for_each_problem() {
    confined(|| {
        let long = "n".repeat(1 << 20);
        let with_symbols = |count| {
            let symbols = list(count, |at| format!("\"S{at}\""));
            let ty = format!(r#"{{"type":"enum","name":"{long}","symbols":[{symbols}]}}"#);
            schema(&record("R", &field(&long, &ty)))
        };
        assert_eq!(compatibility(&with_symbols(10_001), &with_symbols(1)).problems().len(), 10_000);
    });
}

#[test]
fn a_union_that_repeats_its_branches_is_compiled_in_linear_time() {
    confined(|| {
        let json = format!("[{}{}\"int\"]", "\"int\",".repeat(50_000), "\"null\",".repeat(50_000));
        assert_eq!(
            from_slice::<Value>(&[0, 6], &Schema::parse_lenient(&json).unwrap()).unwrap(),
            3
        );
    });
}

#[test]
fn faults_that_a_lenient_parse_drops_cost_little() {
    confined(|| {
        let faulty = r#""int","doc":1,"aliases":2,"order":3,"default":"4""#;
        let json = record("R", &list(30_000, |at| field(&format!("f{at}"), faulty)));
        assert_eq!(Schema::parse_lenient(&json).unwrap().root().fields().len(), 30_000);
    });
}

#[test]
fn a_text_beyond_the_limit_is_refused() {
    confined(|| {
        is_refused(&format!("\"int\"{}", " ".repeat(16 << 20)), "`Limits::max_schema_bytes`")
    });
}

#[test]
fn a_list_of_20_000_schemas_in_one_cycle_is_not_walked_from_each() {
    confined(|| {
        let size = 20_000;
        let members =
            (0..size).map(|at| record(&format!("R{at}"), &field("hub", r#"["null","Hub"]"#)));
        let hub = record("Hub", &list(size, |at| field(&format!("f{at}"), &format!("\"R{at}\""))));
        let schemas = Schema::parse_list(members.chain([hub])).unwrap();
        assert_eq!(schemas[7].to_string().matches("record").count(), size + 1);
    });
}

/// A record that defines a chain side by side, so that it prints flat however long the chain is.
fn flat_chain(length: usize) -> String {
    let links = chain(length);
    record("Hub", &list(links.len(), |at| field(&format!("f{at}"), &links[at])))
}

fn user_of(name: &str, types: &[&str]) -> String {
    record(name, &list(types.len(), |at| field(&format!("f{at}"), types[at])))
}

#[test]
fn a_list_of_10_000_schemas_that_share_a_chain_of_10_000_is_not_walked_from_each() {
    confined(|| {
        let size = 10_000;
        let uses = [r#""R3""#, r#"["null","Hub"]"#, r#""R10000""#];
        let users = (0..size).map(|at| user_of(&format!("U{at}"), &uses[at % 2..2 + at % 3 / 2]));
        let schemas = Schema::parse_list([flat_chain(size)].into_iter().chain(users)).unwrap();
        assert_eq!(schemas[7].to_string().matches("record").count(), size + 3);
    });
}

#[test]
fn a_shared_chain_hides_no_schema_that_would_print_too_deep() {
    confined(|| {
        let parse = |types: &[&str]| {
            let users = (0..3).map(|at| user_of(&format!("U{at}"), &[r#""Hub""#]));
            let texts =
                [flat_chain(1_000)].into_iter().chain(users).chain([user_of("Last", types)]);
            Schema::parse_list(texts).map(drop).map_err(|error| error.to_string())
        };
        let within = |levels| nest(r#"{"type":"array","items":"#, r#""Hub""#, "}", levels);
        let too_deep = Err("Last: types nest more than 256 deep".to_owned());
        assert_eq!(parse(&[r#""Hub""#, r#""R1000""#]), Ok(()));
        assert_eq!(parse(&[r#""R1000""#, r#""Hub""#]), too_deep);
        assert_eq!(parse(&[&within(253)]), Ok(()));
        assert_eq!(parse(&[&within(254)]), too_deep);
    });
}
