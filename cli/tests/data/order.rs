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

        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "shop.v1")]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        pub enum Status {
            New,
            InTransit,
            #[avro(default)]
            Unknown,
        }
    }
}
