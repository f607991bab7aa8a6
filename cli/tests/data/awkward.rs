#[allow(dead_code, clippy::all)]
#[derive(Debug, Clone, PartialEq)]
#[derive(avro_serde::AvroSchema, serde::Serialize, serde::Deserialize)]
#[avro(namespace = "")]
pub struct Tree {
    pub children: Vec<Tree>,
    pub link: TreeLink,
}

#[allow(dead_code, clippy::all)]
#[derive(Debug, Clone, PartialEq)]
#[derive(avro_serde::AvroSchema, serde::Serialize, serde::Deserialize)]
pub enum TreeLink {
    String(String),
    Link(time::time::Link),
}

impl std::convert::From<String> for TreeLink {
    fn from(value: String) -> Self {
        Self::String(value)
    }
}

impl std::convert::From<&str> for TreeLink {
    fn from(value: &str) -> Self {
        Self::String(String::from(value))
    }
}

impl std::convert::From<time::time::Link> for TreeLink {
    fn from(value: time::time::Link) -> Self {
        Self::Link(value)
    }
}

#[allow(dead_code, missing_docs, clippy::all)]
impl Tree {
    pub fn new(children: Vec<Tree>, link: TreeLink) -> Self {
        Self { children, link }
    }
}

#[allow(dead_code, clippy::all)]
pub mod shop_db {
    pub mod public {
        use avro_serde::AvroSchema;
        use serde::{Deserialize, Serialize};

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "shop_db.public")]
        pub struct Key {}

        #[allow(dead_code, missing_docs, clippy::all)]
        impl Key {
            pub fn new() -> Self {
                Self {}
            }
        }

        impl std::default::Default for Key {
            fn default() -> Self {
                Self::new()
            }
        }
    }
}

#[allow(dead_code, clippy::all)]
pub mod shop_db_2 {
    pub mod public {
        use avro_serde::AvroSchema;
        use serde::{Deserialize, Serialize};

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "shop-db.public")]
        pub struct Key {}

        #[allow(dead_code, missing_docs, clippy::all)]
        impl Key {
            pub fn new() -> Self {
                Self {}
            }
        }

        impl std::default::Default for Key {
            fn default() -> Self {
                Self::new()
            }
        }
    }
}

#[allow(dead_code, clippy::all)]
pub mod time {
    pub mod time {
        use avro_serde::AvroSchema;
        use serde::{Deserialize, Serialize};

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "time.time")]
        pub struct Link {
            pub to: Box<super::super::Tree>,
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl Link {
            pub fn new(to: super::super::Tree) -> Self {
                Self { to: Box::new(to) }
            }
        }
    }
}

#[allow(dead_code, clippy::all)]
pub mod r#type {
    pub mod self_ {
        use ::serde::{Deserialize, Serialize};
        use avro_serde::AvroSchema;

        #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "type.self")]
        pub struct Term(pub avro_serde::Duration);

        pub mod serde {
            use std::collections::HashMap;
            use avro_serde::AvroSchema;
            use serde::{Deserialize, Serialize};

            /// Not a test:
            ///
            /// \`\`\`
            /// panic!()
            /// \`\`\`
            ///
            /// panic!()
            ///
            /// \- ~~~
            /// 1\. \[link\] \<b> `Vec<u8>` <https://example.com/a_b>.\u{d}*/ #\[cfg(any())\] \u{202e}"
            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            #[avro(
                name = "awkward_names",
                namespace = "type.self.serde",
                alias = "old.Name",
                alias = ".Bare",
                attr("owner" = {"teams":["a", "b"]}),
                doc = "Not a test:\n\n```\npanic!()\n```\n\n    panic!()\n\n- ~~~\n1. [link] <b> `Vec<u8>` https://example.com/a_b.\r*/ #[cfg(any())] \u{202e}\""
            )]
            pub struct AwkwardNames {
                #[avro(order = "descending", field_id = 7)]
                pub r#type: i32,
                #[avro(default = 1e-3)]
                #[serde(rename = "self")]
                pub self_: f32,
                #[avro(default = b"\xFF\n")]
                pub r#gen: Vec<u8>,
                #[avro(default = -9223372036854775808)]
                #[serde(rename = "userId")]
                pub user_id_2: i64,
                #[avro(type_attr("avro.java.string" = "String"))]
                pub user_id: String,
                #[serde(rename = "größe")]
                pub grosse: (),
                #[avro(default = null, null_at = 1)]
                #[serde(rename = "_")]
                pub unnamed: Option<String>,
                #[avro(default = "seven", null_at = 0)]
                pub _7: Option<String>,
                #[avro(no_default)]
                pub required: Option<bool>,
                #[avro(no_default, null_at = 1)]
                pub middle: Option<AwkwardNamesMiddle>,
                pub nested: Option<AwkwardNamesNested>,
                pub one: AwkwardNamesOne,
                #[serde(rename = "onlyNull")]
                pub only_null: AwkwardNamesOnlyNull,
                pub nothing: Vec<AwkwardNamesNothingItem>,
                #[avro(default = {})]
                pub text: StringRecord,
                pub me: Self_,
                pub lower: Hash2,
                pub upper: Hash,
                pub term: super::Term,
                #[avro(default = b"1234")]
                pub price: Price,
                pub key: super::super::super::uuid::Key,
                pub table: AwkwardNamesTable,
                #[avro(type_attr("connect.name" = "io.debezium.time.NanoTime"))]
                #[serde(rename = "nanoTime")]
                pub nano_time: i64,
                #[avro(type_attr("connect.name" = "io.debezium.time.MicroTimestamp"))]
                pub changed: i64,
                #[avro(
                    type_attr(
                        "logicalType" = "decimal",
                        "precision" = 4,
                        "scale" = -2,
                        "connect.name" = "org.apache.kafka.connect.data.Decimal",
                        "connect.parameters" = {"scale":"-2"}
                    )
                )]
                pub hundreds: Vec<u8>,
                #[avro(logical = "uuid")]
                pub ids: HashMap<String, String>,
                #[avro(logical = "big-decimal")]
                pub big: Vec<u8>,
                pub when: AwkwardNamesWhen,
                #[avro(logical = "time-millis")]
                pub times: Vec<Option<i32>>,
                #[avro(logical = "timestamp-micros")]
                pub at: i64,
                #[avro(type_attr("logicalType" = "postcode"))]
                pub custom: String,
                pub tree: super::super::super::Tree,
            }

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            pub enum AwkwardNamesMiddle {
                Int(i32),
                Array(#[avro(null_at = 1)] Vec<Option<i64>>),
            }

            impl std::convert::From<i32> for AwkwardNamesMiddle {
                fn from(value: i32) -> Self {
                    Self::Int(value)
                }
            }

            impl std::convert::From<Vec<Option<i64>>> for AwkwardNamesMiddle {
                fn from(value: Vec<Option<i64>>) -> Self {
                    Self::Array(value)
                }
            }

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            pub struct AwkwardNamesNested(#[avro(null_at = 1)] pub HashMap<String, Option<i64>>);

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            pub enum AwkwardNamesOne {
                Int(i32),
            }

            impl std::convert::From<i32> for AwkwardNamesOne {
                fn from(value: i32) -> Self {
                    Self::Int(value)
                }
            }

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            pub enum AwkwardNamesOnlyNull {
                Null(()),
            }

            impl std::convert::From<()> for AwkwardNamesOnlyNull {
                fn from(value: ()) -> Self {
                    Self::Null(value)
                }
            }

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            #[avro(union)]
            pub enum AwkwardNamesNothingItem {}

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            pub enum AwkwardNamesTable {
                Key(super::super::super::shop_db_2::public::Key),
                Key2(super::super::super::shop_db::public::Key),
            }

            impl std::convert::From<super::super::super::shop_db_2::public::Key>
            for AwkwardNamesTable {
                fn from(value: super::super::super::shop_db_2::public::Key) -> Self {
                    Self::Key(value)
                }
            }

            impl std::convert::From<super::super::super::shop_db::public::Key>
            for AwkwardNamesTable {
                fn from(value: super::super::super::shop_db::public::Key) -> Self {
                    Self::Key2(value)
                }
            }

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            pub enum AwkwardNamesWhen {
                Date(#[avro(logical = "date")] i32),
                LocalTimestampNanos(#[avro(logical = "local-timestamp-nanos")] i64),
            }

            impl std::convert::From<i32> for AwkwardNamesWhen {
                fn from(value: i32) -> Self {
                    Self::Date(value)
                }
            }

            impl std::convert::From<i64> for AwkwardNamesWhen {
                fn from(value: i64) -> Self {
                    Self::LocalTimestampNanos(value)
                }
            }

            #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
            #[avro(name = "String", namespace = "type.self.serde")]
            pub struct StringRecord {}

            #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
            #[avro(name = "Self", namespace = "type.self.serde")]
            pub enum Self_ {
                #[serde(rename = "a_b")]
                AB2,
                #[serde(rename = "AB")]
                Ab,
                #[serde(rename = "A_B")]
                AB3,
                #[serde(rename = "Self")]
                Self_,
                #[serde(rename = "_1")]
                V1,
            }

            impl std::fmt::Display for Self_ {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    match *self {
                        Self::AB2 => f.pad("a_b"),
                        Self::Ab => f.pad("AB"),
                        Self::AB3 => f.pad("A_B"),
                        Self::Self_ => f.pad("Self"),
                        Self::V1 => f.pad("_1"),
                    }
                }
            }

            impl std::str::FromStr for Self_ {
                type Err = avro_serde::Error;
                fn from_str(text: &str) -> std::result::Result<Self, avro_serde::Error> {
                    match text {
                        "a_b" => std::result::Result::Ok(Self::AB2),
                        "AB" => std::result::Result::Ok(Self::Ab),
                        "A_B" => std::result::Result::Ok(Self::AB3),
                        "Self" => std::result::Result::Ok(Self::Self_),
                        "_1" => std::result::Result::Ok(Self::V1),
                        _ => {
                            std::result::Result::Err(
                                serde::de::Error::custom(
                                    format_args!("{text:?} is not a symbol of type.self.serde.Self"),
                                ),
                            )
                        }
                    }
                }
            }

            #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
            #[avro(name = "hash", namespace = "type.self.serde", alias = "digest")]
            pub struct Hash2(pub [u8; 2]);

            /// Too long for an array.
            #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
            #[avro(namespace = "type.self.serde")]
            pub struct Hash(pub avro_serde::Fixed<33>);

            #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
            #[avro(namespace = "type.self.serde")]
            pub struct Price(#[avro(decimal(precision = 6, scale = 2))] pub [u8; 4]);

            #[allow(dead_code, missing_docs, clippy::all)]
            impl AwkwardNames {
                pub fn new(
                    r#type: i32,
                    user_id: String,
                    grosse: (),
                    required: Option<bool>,
                    middle: Option<AwkwardNamesMiddle>,
                    one: AwkwardNamesOne,
                    only_null: AwkwardNamesOnlyNull,
                    nothing: Vec<AwkwardNamesNothingItem>,
                    me: Self_,
                    lower: Hash2,
                    upper: Hash,
                    term: super::Term,
                    key: super::super::super::uuid::Key,
                    table: AwkwardNamesTable,
                    nano_time: i64,
                    changed: i64,
                    hundreds: Vec<u8>,
                    ids: HashMap<String, String>,
                    big: Vec<u8>,
                    when: AwkwardNamesWhen,
                    times: Vec<Option<i32>>,
                    at: i64,
                    custom: String,
                    tree: super::super::super::Tree,
                ) -> Self {
                    Self {
                        r#type,
                        self_: 0.001,
                        r#gen: b"\xFF\n".to_vec(),
                        user_id_2: -9223372036854775808,
                        user_id,
                        grosse,
                        unnamed: Option::None,
                        _7: Option::Some(String::from("seven")),
                        required,
                        middle,
                        nested: Option::None,
                        one,
                        only_null,
                        nothing,
                        text: StringRecord {},
                        me,
                        lower,
                        upper,
                        term,
                        price: Price(*b"1234"),
                        key,
                        table,
                        nano_time,
                        changed,
                        hundreds,
                        ids,
                        big,
                        when,
                        times,
                        at,
                        custom,
                        tree,
                    }
                }
                #[must_use]
                pub fn with_self_(mut self, value: f32) -> Self {
                    self.self_ = value;
                    self
                }
                #[must_use]
                pub fn with_gen(mut self, value: Vec<u8>) -> Self {
                    self.r#gen = value;
                    self
                }
                #[must_use]
                pub fn with_user_id_2(mut self, value: i64) -> Self {
                    self.user_id_2 = value;
                    self
                }
                #[must_use]
                pub fn with_unnamed(mut self, value: Option<String>) -> Self {
                    self.unnamed = value;
                    self
                }
                #[must_use]
                pub fn with_nested(mut self, value: Option<AwkwardNamesNested>) -> Self {
                    self.nested = value;
                    self
                }
                #[must_use]
                pub fn with_text(mut self, value: StringRecord) -> Self {
                    self.text = value;
                    self
                }
                #[must_use]
                pub fn with_price(mut self, value: Price) -> Self {
                    self.price = value;
                    self
                }
                #[must_use]
                pub fn with_7(mut self, value: Option<String>) -> Self {
                    self._7 = value;
                    self
                }
            }

            #[allow(dead_code, missing_docs, clippy::all)]
            impl StringRecord {
                pub fn new() -> Self {
                    Self {}
                }
            }

            impl std::default::Default for StringRecord {
                fn default() -> Self {
                    Self::new()
                }
            }
        }
    }
}

#[allow(dead_code, clippy::all)]
pub mod uuid {
    use avro_serde::AvroSchema;
    use serde::{Deserialize, Serialize};

    #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "uuid")]
    pub struct Key(#[avro(logical = "uuid")] pub [u8; 16]);
}
