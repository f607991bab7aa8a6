//! CSV in both directions, and the schemas that are inferred from CSV and JSON.

use pretty_assertions::assert_eq;

use crate::{Folder, USERS, as_saved, numbers};

const SALE: &str = r#"{"type": "record", "name": "Sale", "fields": [
    {"name": "item", "type": ["null", "string"], "aliases": ["Item name"]},
    {"name": "price", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 3}]},
    {"name": "rate", "type": ["null", "double"]}
]}"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.put("sale.avsc", SALE);
    folder
}

#[test]
fn nested_values_are_json() {
    let folder = folder();
    let csv = folder.run("cat -f csv users.avro").text();
    assert_eq!(
        csv,
        r#"id,name,home
1,Zoë,"{""city"":""Köln"",""since"":""2020-02-29""}"
2,,"{""city"":""東京"",""since"":""1970-01-01""}"
"#
    );
    assert_eq!(folder.written("write -f csv -s user.avsc", csv), USERS);
    assert_eq!(folder.pipe("decode -s long.avsc -f csv", [1, 2]).text(), "value\n-1\n1\n");
}

#[test]
fn text_is_no_formula_and_numbers_stay_numbers() {
    let folder = folder();
    let records = r#"{"item":"=1+1","price":"-1.500","rate":-2.5}
{"item":"-3","price":null,"rate":"-Infinity"}
{"item":"'@a","price":null,"rate":null}
{"item":"'tis","price":null,"rate":null}
{"item":"\t+\"","price":null,"rate":null}
{"item":"\r;=a","price":null,"rate":null}
{"item":" +1","price":null,"rate":null}
{"item":null,"price":null,"rate":null}
"#;
    let file = folder.pipe("write -s sale.avsc -f json", records).bytes();
    let csv = folder.pipe("cat -f csv", file).text();
    assert_eq!(
        csv,
        "item,price,rate\n'=1+1,-1.500,-2.5\n'-3,,'-Infinity\n''@a,,\n'tis,,\n\"'\t+\"\"\",,\n\
         \"'\r;=a\",,\n' +1,,\n\"\",,\n"
    );
    assert_eq!(folder.written("write -f csv -s sale.avsc", csv), records);

    folder.put(
        "odd.avsc",
        r#"{"type": "record", "name": "R", "fields": [{"name": "=a", "type": "int"}]}"#,
    );
    let file = folder.run("write --lenient -s odd.avsc").bytes();
    assert_eq!(folder.pipe("cat -f csv", file).text(), "'=a\n");
}

#[test]
fn csv_as_spreadsheets_save_it_gives_the_same_records() {
    let folder = folder();
    let plain = "item,price,rate\nKäse,1.5,0.25\n\"a;b,c\",1.125,\n";
    let mut forms = as_saved(plain);
    forms.extend(
        [
            "item;price;rate\nKäse;1,5;0,25\n\"a;b,c\";1,125;\n",
            "item\tprice\trate\nKäse\t1.5\t0.25\na;b,c\t1.125\t\n",
            "sep=|\r\nitem|price|rate\r\nKäse|1,5|0,25\r\na;b,c|1,125|\r\n",
            ";;;\nitem; price ;rate;\n;;;\nKäse; 1,5;0,25;\n\"a;b,c\";1,125; ;\n;;;\n",
            &plain.replace('\n', "\r"),
        ]
        .map(Vec::from),
    );
    for form in forms {
        assert_eq!(
            folder.written("write -f csv", &form),
            "{\"item\":\"Käse\",\"price\":1.5,\"rate\":0.25}\n{\"item\":\"a;b,c\",\"price\":1.125,\"rate\":null}\n"
        );
        assert_eq!(
            folder.written("write -f csv -s sale.avsc", &form),
            "{\"item\":\"Käse\",\"price\":\"1.500\",\"rate\":0.25}\n{\"item\":\"a;b,c\",\"price\":\"1.125\",\"rate\":null}\n"
        );
    }
}

#[test]
fn unclear_csv_is_refused_with_the_cause() {
    let folder = folder();
    for (csv, start, detail) in [
        (&b"item,rate\r\n\r\nK\xe4se,1\r\n"[..], "line 3, cell 1", "Windows-1252"),
        (b"i\0t\0e\0m\0", "line 1", "UTF-16"),
        (b"item;rate\na;1,234\n", "line 2: rate", "--decimal-mark"),
        (b"item;rate\na;1.234\n", "line 2: rate", "--decimal-mark"),
        (b"item;a,rate\nb;1,5\n", "the delimiter could be ',' or ';'", "--delimiter"),
        (b"item,rate,item\n", "line 1: columns 1 and 3", "rename"),
        (b"item\nitem;rate\na;1\n", "line 2: the number of cells is 2, but 1", "title"),
        (b"item,rate\n\"a\nb\",1\nc\n", "line 4: the number of cells is 1, but 2", ""),
        (b"rate,item\n1,\"a\n2,b\n", "line 2", "never closed"),
    ] {
        for command in ["write -f csv", "write -f csv -s sale.avsc"] {
            folder.pipe(command, csv).fails(&format!("standard input: {start}"), detail);
        }
    }
    for (csv, start, detail) in [
        ("price\n1.2345\n", "line 2: Sale.price", "1.2345"),
        ("item,rate\na,1\nb,n/a\n", "line 3: Sale.rate: the cell has \"n/a\"", "double\n"),
        ("item,price\na,\"1,5\"\n", "line 2: price", "--decimal-mark"),
        ("item,cost\n", "line 1", "no field for the column \"cost\""),
    ] {
        let outcome = folder.pipe("write -f csv -s sale.avsc", csv);
        outcome.fails(&format!("standard input: {start}"), detail);
    }
    let long = format!("item\n\"{}", "a\n".repeat(20_000));
    folder
        .pipe("write -f csv --max-block-bytes 9999", long)
        .fails("standard input: line 2", "--max-block-bytes");
    assert_eq!(
        folder.written(
            "write -f csv -s sale.avsc --delimiter ; --decimal-mark ,",
            "Item name;rate\na;1,234"
        ),
        "{\"item\":\"a\",\"price\":null,\"rate\":1.234}\n"
    );
}

#[test]
fn inference_from_csv_changes_no_value() {
    let folder = folder();
    for (cells, expected) in [
        ("1 -2", "1 -2"),
        ("TRUE false", "true false"),
        ("1 .5 1e-05 NaN", r#"1.0 0.5 0.00001 "NaN""#),
        ("98101 01234", r#""98101" "01234""#),
        ("+4930123 1", r#""+4930123" "1""#),
        ("12E3 1", r#""12E3" "1""#),
        ("nan inf", r#""nan" "inf""#),
        ("9007199254740993 1", "9007199254740993 1"),
        ("9007199254740993 0.5", r#""9007199254740993.0" "0.5""#),
        ("9223372036854775808 1", r#""9223372036854775808" "1""#),
        (
            "0.12345678901234567890123 1",
            r#""0.12345678901234567890123" "1.00000000000000000000000""#,
        ),
        ("1.5e999 1", r#""1.5e999" "1""#),
        ("2024-02-29 0000-00-00 2024-13-01", r#""2024-02-29" "0000-00-00" "2024-13-01""#),
        ("2024-01-01T01:00:00+01:00", r#""2024-01-01T00:00:00Z""#),
        (
            "2024-01-01T01:00:00Z 2024-01-01T01:00:00",
            r#""2024-01-01T01:00:00Z" "2024-01-01T01:00:00""#,
        ),
    ] {
        let records = folder.written("write -f csv", format!("a {cells}").replace(' ', "\n"));
        let values: Vec<_> = records.lines().map(|line| &line[5..line.len() - 1]).collect();
        assert_eq!(values.join(" "), expected);
    }
    let late = folder.pipe("write -f csv", format!("a\n{}x\n", numbers(20_000)));
    assert_eq!(
        late.stderr,
        "avro-serde: warning: line 20002: \"x\" is no number, so all of the column \"a\" is text\n"
    );
    let late = folder.pipe("cat", late.stdout).text();
    assert!(late.starts_with("{\"a\":\"1\"}\n") && late.ends_with("{\"a\":\"x\"}\n"));

    let file = folder.pipe("write -f csv", ",First name,2nd\n0,a,2024-02-29\n").bytes();
    assert_eq!(
        folder.pipe("schema", file).text().split_whitespace().collect::<String>(),
        r#"{"type":"record","name":"Row","fields":[
            {"name":"column_1","type":["null","long"],"default":null},
            {"name":"First_name","type":["null","string"],"default":null,"aliases":["First name"]},
            {"name":"_2nd","type":["null",{"type":"int","logicalType":"date"}],"default":null,"aliases":["2nd"]}
        ]}"#.split_whitespace().collect::<String>()
    );
}

#[test]
fn inference_from_json_changes_no_value() {
    let folder = folder();
    for form in as_saved(USERS) {
        assert_eq!(folder.written("write", form), USERS);
    }
    let records = r#"[{"z": 1, "a-b": [null, {"x y": "01"}], "a_b": 18446744073709551616, "n": null},
        {"z": 0.5, "id": 9007199254740993, "a-b": []}]"#;
    assert_eq!(
        folder.written("write", records),
        r#"{"z":1.0,"a_b_2":[null,{"x_y":"01"}],"a_b":"18446744073709551616","n":null,"id":null}
{"z":0.5,"a_b_2":[],"a_b":null,"n":null,"id":9007199254740993}
"#
    );
    let late = "{\"a\":1}\n".repeat(50_000) + r#"{"a":0.5,"b":true}"#;
    assert!(
        folder.written("write", late).ends_with("{\"a\":1.0,\"b\":null}\n{\"a\":0.5,\"b\":true}\n")
    );
    for (json, start, detail) in [
        ("{\"a\":{\"b\":1}}\n{\"a\":{\"b\":\"1\"}}", "line 2, column 1: a.b", "union"),
        ("{\"a\":1,\"a\":2}", "line 1, column 8", "twice"),
        ("{\"a\":1e200}\n{\"a\":9007199254740993}", "a: neither", "--schema"),
        ("1", "line 1, column 1", "--schema"),
        ("", "there is no record", "--schema"),
        (&format!("{{\"a\":{}{}}}", "[".repeat(9999), "]".repeat(9999)), "line 1", "deep"),
    ] {
        folder.pipe("write", json).fails(&format!("standard input: {start}"), detail);
    }
}

#[test]
fn empty_text_and_null_stay_apart() {
    let folder = folder();
    let csv = "rate,item\n1,\"\"\n\"\",\n\"\",\"\"\n2,\n3,\"\"\",\"\n";
    let items = folder.pipe("cat --fields item", folder.pipe("write -f csv", csv).bytes()).text();
    assert_eq!(items.replace("{\"item\":", "").replace("}\n", " "), r#""" null "" null "\"," "#);

    let values = ["null", r#""""#, r#"" ""#, r#""'""#, r#""x""#];
    let field = |name| format!(r#"{{"name": "{name}", "type": ["null", "string"]}}"#);
    let pairs = values.map(|a| values.map(|b| format!("{{\"a\":{a},\"b\":{b}}}\n")).concat());
    for (fields, records) in [
        (field("a"), values.map(|a| format!("{{\"a\":{a}}}\n")).concat()),
        (["a", "b"].map(field).join(","), pairs.concat()),
    ] {
        folder.put("t.avsc", format!(r#"{{"type": "record", "name": "T", "fields": [{fields}]}}"#));
        let csv =
            folder.pipe("cat -f csv", folder.pipe("write -s t.avsc", &records).bytes()).text();
        assert_eq!(folder.written("write -f csv -s t.avsc", &csv), records);
        assert_eq!(folder.written("write -f csv", &csv), records);
    }
}

#[test]
fn a_row_of_totals_is_no_record() {
    let (folder, rows) = (folder(), "item,city,rate\na,Ayr,0.1\nb,Ulm,0.2\n");
    let records = folder.written("write -f csv", rows);
    for total in ["Total,,0.3", "Grand total:,all,0.30", ",,0.3", "Yhteensä,,0.3", "Sum,,0"] {
        let csv = format!("{rows}{total}\n,,\n");
        folder.pipe("write -f csv", &csv).fails("standard input: line 4", "--footer-rows 1");
        assert_eq!(folder.written("write -f csv --footer-rows 1", &csv), records);
        assert_eq!(folder.written("write -f csv --footer-rows 0", &csv).lines().count(), 3);
    }
    for record in ["Total,Paris,7", "c,Rome,0.3", "c,,7"] {
        assert_eq!(folder.written("write -f csv", format!("{rows}{record}")).lines().count(), 3);
    }
    let noted = "item,rate\na,1\nTotal,1\nSource: us\n";
    assert_eq!(
        folder.written("write -f csv -s sale.avsc --footer-rows 2", noted),
        "{\"item\":\"a\",\"price\":null,\"rate\":1.0}\n"
    );
}

#[test]
fn a_column_with_no_field_lists_the_fields() {
    let folder = Folder::new();
    let write = |csv| folder.pipe("write -s user.avsc -f csv", csv);
    write("ID,Name\n1,a\n").fails("standard input: line 1: ", "the fields are id, name, home");
    let fix = "give --drop-unknown-fields, or rename it to one of id, name, home";
    write("id,remarks\n1,a\n").fails("standard input: line 1: ", fix);
}
