#[allow(dead_code, clippy::all)]
pub mod shop {
    pub mod common {
        use avro_serde::AvroSchema;
        use serde::{Deserialize, Serialize};

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "shop.common")]
        pub struct Line<'a> {
            pub sku: &'a str,
            #[avro(decimal(precision = 8, scale = 2))]
            pub price: &'a [u8],
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl<'a> Line<'a> {
            pub fn new(sku: &'a str, price: &'a [u8]) -> Self {
                Self { sku, price }
            }
        }
    }

    pub mod v1 {
        use std::collections::HashMap;
        use avro_serde::AvroSchema;
        use serde::{Deserialize, Serialize};

        /// What a customer bought.
        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "shop.v1", alias = "Purchase")]
        #[serde(rename_all = "camelCase")]
        pub struct Order<'a> {
            pub id: i64,
            #[avro(alias = "buyer")]
            pub customer_name: &'a str,
            #[avro(logical = "timestamp-millis")]
            pub placed_at: i64,
            #[avro(default = "NEW")]
            pub status: Status,
            #[serde(borrow)]
            pub lines: Vec<super::common::Line<'a>>,
            /// A number or a code.
            #[serde(borrow)]
            pub coupon: Option<OrderCoupon<'a>>,
            #[avro(default = {"rebate":-1.5})]
            #[serde(borrow)]
            pub fees: HashMap<&'a str, f64>,
            #[serde(borrow)]
            pub replaces: Option<Box<Order<'a>>>,
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        pub enum OrderCoupon<'a> {
            Int(i32),
            String(&'a str),
        }

        impl<'a> std::convert::From<i32> for OrderCoupon<'a> {
            fn from(value: i32) -> Self {
                Self::Int(value)
            }
        }

        impl<'a> std::convert::From<&'a str> for OrderCoupon<'a> {
            fn from(value: &'a str) -> Self {
                Self::String(value)
            }
        }

        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "shop.v1")]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        pub enum Status {
            New,
            InTransit,
            #[avro(default)]
            Unknown,
        }

        impl std::fmt::Display for Status {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match *self {
                    Self::New => f.pad("NEW"),
                    Self::InTransit => f.pad("IN_TRANSIT"),
                    Self::Unknown => f.pad("UNKNOWN"),
                }
            }
        }

        impl std::str::FromStr for Status {
            type Err = avro_serde::Error;
            fn from_str(text: &str) -> std::result::Result<Self, avro_serde::Error> {
                match text {
                    "NEW" => std::result::Result::Ok(Self::New),
                    "IN_TRANSIT" => std::result::Result::Ok(Self::InTransit),
                    "UNKNOWN" => std::result::Result::Ok(Self::Unknown),
                    _ => {
                        std::result::Result::Err(
                            serde::de::Error::custom(
                                format_args!("{text:?} is not a symbol of shop.v1.Status"),
                            ),
                        )
                    }
                }
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl<'a> Order<'a> {
            pub fn new(
                id: i64,
                customer_name: &'a str,
                placed_at: i64,
                lines: Vec<super::common::Line<'a>>,
            ) -> Self {
                Self {
                    id,
                    customer_name,
                    placed_at,
                    status: Status::New,
                    lines,
                    coupon: Option::None,
                    fees: HashMap::from([("rebate", -1.5)]),
                    replaces: Option::None,
                }
            }
            #[must_use]
            pub fn with_status(mut self, value: Status) -> Self {
                self.status = value;
                self
            }
            #[must_use]
            pub fn with_coupon(mut self, value: Option<OrderCoupon<'a>>) -> Self {
                self.coupon = value;
                self
            }
            #[must_use]
            pub fn with_fees(mut self, value: HashMap<&'a str, f64>) -> Self {
                self.fees = value;
                self
            }
            #[must_use]
            pub fn with_replaces(mut self, value: Option<Box<Order<'a>>>) -> Self {
                self.replaces = value;
                self
            }
        }
    }
}
