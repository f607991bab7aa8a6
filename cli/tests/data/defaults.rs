#[allow(dead_code, clippy::all)]
pub mod app {
    use std::collections::HashMap;
    use avro_serde::AvroSchema;
    use serde::{Deserialize, Serialize};

    #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "app")]
    pub struct Settings {
        #[avro(default = true)]
        pub new: bool,
        #[avro(default = -9223372036854775808)]
        pub default: i64,
        #[avro(default = 3.14159)]
        pub build: f64,
        #[avro(default = "-Infinity")]
        pub _build: f32,
        #[avro(default = "\"); panic!(\"{x}\n\u{202e}")]
        pub r#type: String,
        #[avro(default = b"\x001\xFF")]
        pub raw: Vec<u8>,
        #[avro(default = null)]
        pub nothing: (),
        #[avro(default = "NOT_YET")]
        pub mode: Result,
        #[avro(default = b"ab")]
        pub tag: Some,
        #[avro(default = b"0123456789abcdef0123456789abcdef!")]
        pub wide: None,
        #[avro(default = b"a\0\0\0b\0\0\0c\0\0\0")]
        pub term: Term,
        #[avro(default = "x", null_at = 0)]
        pub late: Option<SettingsLate>,
        #[avro(default = {"k":1}, null_at = 0)]
        pub nested: Option<SettingsNested>,
        #[avro(default = {"next":{"self":2, "weights":[]}, "self":1})]
        pub list: super::f32::Default,
        #[avro(default = 19000, logical = "date")]
        pub day: i32,
        #[avro(default = [1000])]
        pub times: Vec<SettingsTimesItem>,
        #[avro(default = -1, logical = "timestamp-millis", null_at = 1)]
        pub at: Option<i64>,
        #[avro(default = b"\x04\xD2", decimal(precision = 6, scale = 2))]
        pub price: Vec<u8>,
        #[avro(default = b"\0", decimal(precision = 38, scale = 30))]
        pub zero: Vec<u8>,
        #[avro(default = b"\xFF\xFE")]
        pub cost: Cost,
        #[avro(default = "123e4567-e89b-12d3-a456-426614174000", logical = "uuid")]
        pub id: String,
    }

    #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
    pub enum SettingsLate {
        Int(i32),
        String(String),
    }

    impl std::convert::From<i32> for SettingsLate {
        fn from(value: i32) -> Self {
            Self::Int(value)
        }
    }

    impl std::convert::From<String> for SettingsLate {
        fn from(value: String) -> Self {
            Self::String(value)
        }
    }

    impl std::convert::From<&str> for SettingsLate {
        fn from(value: &str) -> Self {
            Self::String(String::from(value))
        }
    }

    #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
    pub struct SettingsNested(#[avro(null_at = 1)] pub HashMap<String, Option<i64>>);

    #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
    pub enum SettingsTimesItem {
        TimeMillis(#[avro(logical = "time-millis")] i32),
        TimeMicros(#[avro(logical = "time-micros")] i64),
    }

    impl std::convert::From<i32> for SettingsTimesItem {
        fn from(value: i32) -> Self {
            Self::TimeMillis(value)
        }
    }

    impl std::convert::From<i64> for SettingsTimesItem {
        fn from(value: i64) -> Self {
            Self::TimeMicros(value)
        }
    }

    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "app")]
    pub enum Result {
        #[avro(default)]
        Ok,
        Err,
        #[serde(rename = "NOT_YET")]
        NotYet,
    }

    impl std::fmt::Display for Result {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            match *self {
                Self::Ok => f.pad("Ok"),
                Self::Err => f.pad("Err"),
                Self::NotYet => f.pad("NOT_YET"),
            }
        }
    }

    impl std::str::FromStr for Result {
        type Err = avro_serde::Error;
        fn from_str(text: &str) -> std::result::Result<Self, avro_serde::Error> {
            match text {
                "Ok" => std::result::Result::Ok(Self::Ok),
                "Err" => std::result::Result::Ok(Self::Err),
                "NOT_YET" => std::result::Result::Ok(Self::NotYet),
                _ => {
                    std::result::Result::Err(
                        serde::de::Error::custom(
                            format_args!("{text:?} is not a symbol of app.Result"),
                        ),
                    )
                }
            }
        }
    }

    #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "app")]
    pub struct Some(pub [u8; 2]);

    #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "app")]
    pub struct None(pub avro_serde::Fixed<33>);

    #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "app")]
    pub struct Term(pub avro_serde::Duration);

    #[derive(Debug, Clone, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "app")]
    pub struct Cost(#[avro(decimal(precision = 4, scale = 1))] pub [u8; 2]);

    #[allow(dead_code, missing_docs, clippy::all)]
    impl Settings {
        pub fn new() -> Self {
            Self {
                new: true,
                default: -9223372036854775808,
                build: 3.14159,
                _build: <f32>::NEG_INFINITY,
                r#type: String::from("\"); panic!(\"{x}\n\u{202e}"),
                raw: b"\x001\xFF".to_vec(),
                nothing: (),
                mode: Result::NotYet,
                tag: Some(*b"ab"),
                wide: None(avro_serde::Fixed(*b"0123456789abcdef0123456789abcdef!")),
                term: Term(avro_serde::Duration {
                    months: 97,
                    days: 98,
                    millis: 99,
                }),
                late: Option::Some(SettingsLate::String(String::from("x"))),
                nested: Option::Some(
                    SettingsNested(HashMap::from([(String::from("k"), Option::Some(1))])),
                ),
                list: super::f32::Default {
                    self_: 1,
                    weights: Vec::from([1000000000000000000000000000000.0, -0.0]),
                    next: Option::Some(
                        super::f32::DefaultNext::Default(
                            Box::new(super::f32::Default {
                                self_: 2,
                                weights: Vec::new(),
                                next: Option::None,
                            }),
                        ),
                    ),
                },
                day: 19000,
                times: Vec::from([SettingsTimesItem::TimeMillis(1000)]),
                at: Option::Some(-1),
                price: b"\x04\xD2".to_vec(),
                zero: b"\0".to_vec(),
                cost: Cost(*b"\xFF\xFE"),
                id: String::from("123e4567-e89b-12d3-a456-426614174000"),
            }
        }
        #[must_use]
        pub fn with_new(mut self, value: bool) -> Self {
            self.new = value;
            self
        }
        #[must_use]
        pub fn with_default(mut self, value: i64) -> Self {
            self.default = value;
            self
        }
        #[must_use]
        pub fn with_build(mut self, value: f64) -> Self {
            self.build = value;
            self
        }
        #[must_use]
        pub fn with_type(mut self, value: String) -> Self {
            self.r#type = value;
            self
        }
        #[must_use]
        pub fn with_raw(mut self, value: Vec<u8>) -> Self {
            self.raw = value;
            self
        }
        #[must_use]
        pub fn with_nothing(mut self, value: ()) -> Self {
            self.nothing = value;
            self
        }
        #[must_use]
        pub fn with_mode(mut self, value: Result) -> Self {
            self.mode = value;
            self
        }
        #[must_use]
        pub fn with_tag(mut self, value: Some) -> Self {
            self.tag = value;
            self
        }
        #[must_use]
        pub fn with_wide(mut self, value: None) -> Self {
            self.wide = value;
            self
        }
        #[must_use]
        pub fn with_term(mut self, value: Term) -> Self {
            self.term = value;
            self
        }
        #[must_use]
        pub fn with_late(mut self, value: Option<SettingsLate>) -> Self {
            self.late = value;
            self
        }
        #[must_use]
        pub fn with_nested(mut self, value: Option<SettingsNested>) -> Self {
            self.nested = value;
            self
        }
        #[must_use]
        pub fn with_list(mut self, value: super::f32::Default) -> Self {
            self.list = value;
            self
        }
        #[must_use]
        pub fn with_day(mut self, value: i32) -> Self {
            self.day = value;
            self
        }
        #[must_use]
        pub fn with_times(mut self, value: Vec<SettingsTimesItem>) -> Self {
            self.times = value;
            self
        }
        #[must_use]
        pub fn with_at(mut self, value: Option<i64>) -> Self {
            self.at = value;
            self
        }
        #[must_use]
        pub fn with_price(mut self, value: Vec<u8>) -> Self {
            self.price = value;
            self
        }
        #[must_use]
        pub fn with_zero(mut self, value: Vec<u8>) -> Self {
            self.zero = value;
            self
        }
        #[must_use]
        pub fn with_cost(mut self, value: Cost) -> Self {
            self.cost = value;
            self
        }
        #[must_use]
        pub fn with_id(mut self, value: String) -> Self {
            self.id = value;
            self
        }
        #[must_use]
        pub fn with_build_2(mut self, value: f32) -> Self {
            self._build = value;
            self
        }
    }

    impl std::default::Default for Settings {
        fn default() -> Self {
            Self::new()
        }
    }
}

#[allow(dead_code, clippy::all)]
pub mod f32 {
    use avro_serde::AvroSchema;
    use serde::{Deserialize, Serialize};

    #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
    #[avro(namespace = "f32")]
    pub struct Default {
        #[serde(rename = "self")]
        pub self_: i32,
        #[avro(default = [1e30, -0.0])]
        pub weights: Vec<f32>,
        pub next: Option<DefaultNext>,
    }

    #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
    pub enum DefaultNext {
        Boolean(bool),
        Default(Box<Default>),
    }

    impl std::convert::From<bool> for DefaultNext {
        fn from(value: bool) -> Self {
            Self::Boolean(value)
        }
    }

    impl std::convert::From<Box<Default>> for DefaultNext {
        fn from(value: Box<Default>) -> Self {
            Self::Default(value)
        }
    }

    impl std::convert::From<Default> for DefaultNext {
        fn from(value: Default) -> Self {
            Self::Default(Box::new(value))
        }
    }

    #[allow(dead_code, missing_docs, clippy::all)]
    impl Default {
        pub fn new(self_: i32) -> Self {
            Self {
                self_,
                weights: Vec::from([1000000000000000000000000000000.0, -0.0]),
                next: Option::None,
            }
        }
        #[must_use]
        pub fn with_weights(mut self, value: Vec<f32>) -> Self {
            self.weights = value;
            self
        }
        #[must_use]
        pub fn with_next(mut self, value: Option<DefaultNext>) -> Self {
            self.next = value;
            self
        }
    }
}
