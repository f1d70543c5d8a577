//! A table's schema as its metadata file has it. Primitive types are kept as text, so that a type which
//! the `iceberg` crate does not know can still be shown.

use anyhow::Result;
use iceberg::spec::{self, NestedField};
use serde::Deserialize;

use super::Unsupported;
use crate::warehouse::Column;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Schema {
    #[serde(default)]
    pub schema_id: i32,
    pub fields: Vec<Field>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Field {
    pub id: i32,
    pub name: String,
    #[serde(default)]
    pub required: bool,
    #[serde(rename = "type")]
    pub kind: Type,
    pub doc: Option<String>,
    /// The field's value in rows that were written before the field was added.
    pub initial_default: Option<serde_json::Value>,
}

#[derive(Clone, Deserialize)]
#[serde(from = "WrittenType")]
pub enum Type {
    Primitive(String),
    Struct(Vec<Field>),
    List(Box<[Field; 1]>),
    Map(Box<[Field; 2]>),
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "kebab-case", expecting = "a column's type is not one")]
enum WrittenType {
    Primitive(String),
    Struct { fields: Vec<Field> },
    List { element_id: i32, element: Type, element_required: bool },
    Map { key_id: i32, key: Type, value_id: i32, value: Type, value_required: bool },
}

impl From<WrittenType> for Type {
    fn from(written: WrittenType) -> Self {
        let field = |id, name: &str, kind, required| Field {
            id,
            name: name.into(),
            required,
            kind,
            doc: None,
            initial_default: None,
        };
        match written {
            WrittenType::Primitive(name) => {
                Self::Primitive(name.replace(' ', "").replace(',', ", "))
            }
            WrittenType::Struct { fields } => Self::Struct(fields),
            WrittenType::List { element_id, element, element_required } => {
                Self::List([field(element_id, "element", element, element_required)].into())
            }
            WrittenType::Map { key_id, key, value_id, value, value_required } => Self::Map(
                [field(key_id, "key", key, true), field(value_id, "value", value, value_required)]
                    .into(),
            ),
        }
    }
}

impl Schema {
    /// The chain of fields from a top-level column down to the field `name`, such as `total` or
    /// `address.city`.
    pub fn path(&self, name: &str) -> Option<Vec<&Field>> {
        fn among<'a>(fields: &'a [Field], name: &str) -> Option<Vec<&'a Field>> {
            let below = |field: &'a Field| {
                let Type::Struct(members) = &field.kind else { return None };
                let rest = name.strip_prefix(&field.name)?.strip_prefix('.')?;
                Some([vec![field], among(members, rest)?].concat())
            };
            let whole = fields.iter().find(|field| field.name == name);
            whole.map(|field| vec![field]).or_else(|| fields.iter().find_map(below))
        }
        among(&self.fields, name)
    }

    /// The field with this id at any depth, and its dotted name.
    pub fn find(&self, id: i32) -> Option<(String, &Field)> {
        fn among(fields: &[Field], id: i32) -> Option<(String, &Field)> {
            fields.iter().find_map(|field| match field.id == id {
                true => Some((field.name.clone(), field)),
                false => among(field.kind.members(), id)
                    .map(|(rest, found)| (format!("{}.{rest}", field.name), found)),
            })
        }
        among(&self.fields, id)
    }
}

impl Field {
    pub fn column(&self) -> Column {
        Column {
            id: self.id,
            name: self.name.clone(),
            kind: self.kind.name(false),
            required: self.required,
        }
    }

    pub fn to_iceberg(&self) -> Result<NestedField> {
        let member = |field: &Field| field.to_iceberg().map(Into::into);
        let kind = match &self.kind {
            // A column of this type holds only nulls.
            Type::Primitive(name) if name == "unknown" => spec::PrimitiveType::String.into(),
            Type::Primitive(name) => serde_json::from_value(name.as_str().into())
                .ok()
                .filter(spec::Type::is_primitive)
                .ok_or_else(|| Unsupported(format!("the type {name} of `{}`", self.name)))?,
            Type::Struct(fields) => {
                spec::StructType::new(fields.iter().map(member).collect::<Result<_>>()?).into()
            }
            Type::List(element) => spec::ListType::new(member(&element[0])?).into(),
            Type::Map(pair) => spec::MapType::new(member(&pair[0])?, member(&pair[1])?).into(),
        };
        Ok(NestedField::new(self.id, &self.name, kind, self.required))
    }
}

impl Type {
    pub fn members(&self) -> &[Field] {
        match self {
            Self::Primitive(_) => &[],
            Self::Struct(fields) => fields,
            Self::List(element) => &element[..],
            Self::Map(pair) => &pair[..],
        }
    }

    /// The type's name: `struct<a: int>`. With `with_ids`, as PyIceberg prints it:
    /// `struct<4: a: optional int>`.
    pub fn name(&self, with_ids: bool) -> String {
        let member = |field: &Field| {
            let (id, name, kind) = (field.id, &field.name, field.kind.name(with_ids));
            match self {
                Self::Struct(_) if with_ids && field.required => {
                    format!("{id}: {name}: required {kind}")
                }
                Self::Struct(_) if with_ids => format!("{id}: {name}: optional {kind}"),
                Self::Struct(_) => format!("{name}: {kind}"),
                _ => kind,
            }
        };
        let members = self.members().iter().map(member).collect::<Vec<_>>().join(", ");
        match self {
            Self::Primitive(name) => name.clone(),
            Self::Struct(_) => format!("struct<{members}>"),
            Self::List(_) => format!("list<{members}>"),
            Self::Map(_) => format!("map<{members}>"),
        }
    }
}
