//! `check` on a history, and `diff`.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::Folder;

/// A folder whose `history` has an id that is a string in v1, an int in v2, and a long in v10.
fn folder() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("history")).unwrap();
    for (version, ty) in [(1, "string"), (2, "int"), (10, "long")] {
        let schema = json!({"type": "record", "name": "R", "fields": [{"name": "id", "type": ty}]});
        folder.put(&format!("history/v{version}.avsc"), schema.to_string());
    }
    folder.put("history/README.md", "Not a schema.");
    folder
}

fn answer(folder: &Folder, arguments: &str) -> (i32, String) {
    let outcome = folder.run(arguments);
    assert_eq!(outcome.stderr, "");
    (outcome.code, String::from_utf8(outcome.stdout).unwrap().replace('\\', "/"))
}

#[test]
fn a_history_is_checked_in_the_order_of_its_versions() {
    let folder = folder();
    for history in [
        "history",
        "history/v*.avsc",
        "history history/v10.avsc",
        "history/v1.avsc history/v2.avsc history/v10.avsc",
        "history/v1.avsc history/v10.avsc history/v2.avsc",
        "history/v10.avsc history/v1.avsc history/v2.avsc",
    ] {
        let modes = ["backward", "BACKWARD_TRANSITIVE", "forward", "full-transitive", "none"];
        let codes = modes.map(|mode| answer(&folder, &format!("check --mode {mode} {history}")).0);
        assert_eq!(codes, [0, 1, 1, 1, 0], "{history}");
    }
    assert_eq!(answer(&folder, "check history/v10.avsc history/v2.avsc").0, 1);
    assert_eq!(answer(&folder, "check --mode forward history/v10.avsc history/v2.avsc").0, 0);
    assert_eq!(answer(&folder, "check --mode full user.avsc").0, 0);
    assert_eq!(
        answer(&folder, "check history").1,
        "incompatible
problem at R.id: the writer has string, the reader needs long (the writer is history/v1.avsc)
  fix: make the reader's type string, or a union that has it
history/v10.avsc was checked in mode backward-transitive; earlier versions: 2
"
    );
    folder.run("check user.avsc").fails("give a writer's schema", "");
    folder.run("check history --explain").fails("--explain", "");
}

#[test]
fn check_answers_in_json() {
    let folder = folder();
    let pair: Value = folder.run("check --json user.avsc users.avro").text().parse().unwrap();
    assert_eq!(pair, json!({"compatible": true, "problems": [], "warnings": []}));
    let outcome = folder.run("check --json --mode full history");
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    assert_eq!((outcome.code, &report["compatible"]), (1, &json!(false)));
    assert_eq!(
        report["problems"][0]["version"],
        json!({"index": 1, "side": "reader", "file": report["history"][1]})
    );
}

#[test]
fn diff_names_the_alias_that_keeps_a_renamed_field() {
    let folder = folder();
    folder.put("new.avsc", crate::USER.replace(r#""name": "name""#, r#""name": "nick""#));
    assert_eq!(folder.run("check user.avsc new.avsc").text(), "compatible\n");
    let outcome = folder.run("diff user.avsc new.avsc");
    assert_eq!(
        (outcome.code, str::from_utf8(&outcome.stdout).unwrap()),
        (
            1,
            r#"lost        User.name: field of type [null, string] removed: its values are lost
            fix: if it was renamed, add "name" to the aliases of the field "nick"
defaulted   User.nick: field of type [null, string] added: old records get the default, null
"#
        )
    );
    assert_eq!(folder.run("diff users.avro user.avsc").text(), "no changes\n");
    let json = folder.run("diff --json history/v2.avsc history/v10.avsc").text();
    assert_eq!(
        json.parse::<Value>().unwrap(),
        json!({"effect": "converted", "changes": [{
            "path": "R.id", "kind": "type_changed", "old": "int", "new": "long", "effect": "converted",
            "can_fail": false, "fix": null,
            "message": "type changed from int to long: old values are converted",
        }]})
    );
}
