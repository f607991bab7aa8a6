//! What the generator remembers of the types that it wrote, in order to construct their values.

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};

use super::modules::ModulePath;
use super::types::RustType;

/// The structure of a Rust type, as far as the named types in it.
#[derive(Clone, Default)]
pub enum Shape {
    #[default]
    Scalar,
    /// A record, enum or fixed, of this run or another.
    Named,
    /// A type of the user's.
    User,
    Box(Rc<Self>),
    Option(Rc<Self>),
    Array(Rc<Self>),
    Map(Rc<Self>),
    Newtype(ItemPath, Rc<Self>),
    /// The variant for the label of each branch.
    Union(ItemPath, Rc<HashMap<String, (Ident, Self)>>),
}

#[derive(Clone)]
pub struct ItemPath {
    pub module: ModulePath,
    pub name: String,
}

/// The named types that this run wrote, by their full names.
pub type Definitions = HashMap<String, Definition>;

pub enum Definition {
    Record(Rc<[Member]>),
    Enum(Vec<Ident>),
    Fixed,
}

/// A field of a struct.
pub struct Member {
    pub name: String,
    pub ty: RustType,
    /// The user's attributes that give it a serde adapter.
    pub adapters: TokenStream,
}
