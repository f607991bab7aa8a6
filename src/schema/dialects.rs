//! The logical types that other systems state in their own ways: Kafka Connect, Debezium, Iceberg
//! and Spark.

use std::borrow::Cow;

use super::model::Node;
use super::tree::unquote;
use super::{LogicalType, Schema, TimeUnit, Type, TypeKind};
use crate::error::Result;

/// The `connect.name`s of dates, times and timestamps that are numbers.
const CONNECT_NUMBERS: [(&str, LogicalType); 10] = {
    use {LogicalType::*, TimeUnit::*};
    [
        ("org.apache.kafka.connect.data.Date", Date),
        ("org.apache.kafka.connect.data.Time", Time(Millis)),
        ("org.apache.kafka.connect.data.Timestamp", Timestamp(Millis)),
        ("io.debezium.time.Date", Date),
        ("io.debezium.time.Time", Time(Millis)),
        ("io.debezium.time.MicroTime", Time(Micros)),
        ("io.debezium.time.NanoTime", Time(Nanos)),
        ("io.debezium.time.Timestamp", LocalTimestamp(Millis)),
        ("io.debezium.time.MicroTimestamp", LocalTimestamp(Micros)),
        ("io.debezium.time.NanoTimestamp", LocalTimestamp(Nanos)),
    ]
};

/// The `connect.name`s of those that are strings in ISO 8601.
const CONNECT_STRINGS: [(&str, LogicalType); 4] = {
    use {LogicalType::*, TimeUnit::Nanos};
    [
        ("io.debezium.time.ZonedTimestamp", Timestamp(Nanos)),
        ("io.debezium.time.IsoTimestamp", LocalTimestamp(Nanos)),
        ("io.debezium.time.IsoDate", Date),
        ("io.debezium.time.IsoTime", Time(Nanos)),
    ]
};

const CONNECT_DECIMAL: &str = "org.apache.kafka.connect.data.Decimal";
const VARIABLE_SCALE_DECIMAL: &str = "io.debezium.data.VariableScaleDecimal";

fn connect_name(node: &Node) -> Option<Cow<'_, str>> {
    unquote(node.attributes.get("connect.name")?)
}

fn find(table: &[(&str, LogicalType)], name: &str) -> Option<LogicalType> {
    table.iter().find(|(known, _)| *known == name).map(|(_, logical)| *logical)
}

/// The logical type that the `connect.name` of `node` stands for.
pub(super) fn from_connect_name(node: &Node) -> Option<LogicalType> {
    let logical = match &*connect_name(node)? {
        CONNECT_DECIMAL => LogicalType::ConnectDecimal { scale: stated_scale(node)? },
        name => find(&CONNECT_NUMBERS, name)?,
    };
    logical.fits(&node.kind).then_some(logical)
}

/// Whether Iceberg marks `node` as a local timestamp. It uses the `logicalType` of an instant.
pub(super) fn is_marked_local(node: &Node) -> bool {
    matches!(node.attributes.get("adjust-to-utc"), Some("false" | "\"false\""))
}

/// The scale of a decimal, whether or not Avro allows it. Connect also puts it in its parameters.
fn stated_scale(node: &Node) -> Option<i32> {
    let parameter = || {
        let parameters: serde_json::Value =
            serde_json::from_str(node.attributes.get("connect.parameters")?).ok()?;
        Some(parameters.get("scale")?.to_string())
    };
    node.attributes
        .get("scale")
        .map(str::to_owned)
        .or_else(parameter)?
        .trim_matches('"')
        .parse()
        .ok()
}

impl<'a> Type<'a> {
    pub(crate) fn connect_name(self) -> Option<Cow<'a, str>> {
        connect_name(self.node())
    }

    /// What this type's values mean, also where [`Self::logical_type`] is `None` because Avro has no
    /// such encoding, or the annotation breaks its rules.
    ///
    /// A reader with no logical type gets the base type, as the specification says. But a reader
    /// that states a unit or a scale must not have it applied to values of another.
    pub(crate) fn implied_logical_type(self) -> Option<LogicalType> {
        let name = || unquote(self.attribute("logicalType")?);
        self.logical_type().or_else(|| match self.kind() {
            TypeKind::Int | TypeKind::Long => {
                let by_connect = || find(&CONNECT_NUMBERS, &self.connect_name()?);
                name()
                    .and_then(|name| LogicalType::from_name(&name))
                    .or_else(by_connect)
                    .filter(|logical| logical.is_temporal())
            }
            TypeKind::Bytes | TypeKind::Fixed(_) if name()? == "decimal" => {
                let unscaled = || self.attribute("precision").map(|_| 0);
                Some(LogicalType::ConnectDecimal {
                    scale: stated_scale(self.node()).or_else(unscaled)?,
                })
            }
            TypeKind::String => find(&CONNECT_STRINGS, &self.connect_name()?),
            _ => self.is_variable_scale_decimal().then_some(LogicalType::BigDecimal),
        })
    }

    /// As [`Self::implied_logical_type`], for data that is read into or written from `other`.
    ///
    /// Connect's timestamps do not tell instants from local times reliably, since a connector's
    /// settings decide which name a column gets. So there a type that states which it is decides.
    pub(crate) fn logical_type_for(self, other: Type<'_>) -> Option<LogicalType> {
        use LogicalType::{LocalTimestamp, Timestamp};
        let own = self.implied_logical_type()?;
        let is_stated = !other.node().shape.needs_annotation() && other.connect_name().is_none();
        let is_connect_number =
            self.kind() == TypeKind::Long && self.attribute("logicalType").is_none();
        let are_both_marked = is_marked_local(self.node()) && is_marked_local(other.node());
        Some(match (own, other.logical_type()) {
            _ if !((is_stated && is_connect_number) || are_both_marked) => own,
            (Timestamp(unit), Some(LocalTimestamp(_))) => LocalTimestamp(unit),
            (LocalTimestamp(unit), Some(Timestamp(_))) => Timestamp(unit),
            _ => own,
        })
    }

    /// Whether values are decimals: of a decimal [logical type](Self::logical_type), or Debezium's
    /// `VariableScaleDecimal`, which is a record and so has none.
    pub fn is_decimal(self) -> bool {
        self.logical_type().is_some_and(LogicalType::is_decimal) || self.is_variable_scale_decimal()
    }

    pub(crate) fn is_variable_scale_decimal(self) -> bool {
        let fields = self.fields().map(|field| (field.name(), field.ty().kind()));
        fields.eq([("scale", TypeKind::Int), ("value", TypeKind::Bytes)])
            && self.fields().all(|field| field.ty().logical_type().is_none())
            && (self.full_name() == Some(VARIABLE_SCALE_DECIMAL)
                || self.connect_name().as_deref() == Some(VARIABLE_SCALE_DECIMAL))
    }

    /// Whether this is a date or an instant in a file that Spark wrote in its legacy calendar.
    pub(crate) fn has_legacy_calendar(self) -> bool {
        self.graph.has_legacy_calendar && is_rebased_by_spark(self.node())
    }
}

fn is_rebased_by_spark(node: &Node) -> bool {
    matches!(node.logical, Some(LogicalType::Date | LogicalType::Timestamp(_)))
}

impl Schema {
    /// This schema, for a file whose dates and instants are in Spark's legacy calendar, or are not.
    /// A container file's schema is marked so by its metadata. Mark one yourself for data from
    /// elsewhere, as [`has_legacy_calendar`](crate::container::has_legacy_calendar) shows.
    pub fn with_legacy_calendar(&self, is_legacy: bool) -> Result<Self> {
        if self.graph().has_legacy_calendar == is_legacy
            || !self.graph().nodes.iter().any(is_rebased_by_spark)
        {
            return Ok(self.clone());
        }
        let mut graph = super::model::Graph::clone(self.graph());
        graph.has_legacy_calendar = is_legacy;
        Self::from_graph(graph, self.root().id, true)
    }
}
