//! The types of an interface, spelled out as trees.

use crate::{Layout, Length, Member, Module, Name, PassError, Type, TypeKind};

/// A type that shares its parts can have exponentially many fields.
const MAX_FIELDS: usize = 1 << 18;

/// A variable or a member of a struct: its type, and its place in a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The debug name.
    pub name: Option<String>,
    /// The type inside any arrays, as the IR's text spells it. A struct has its debug name, or
    /// `struct`, and a buffer device address is `pointer`.
    pub ty: String,
    /// The length of each level of arrays, from the outside in. A runtime array has none.
    pub array: Vec<Option<u32>>,
    /// The bytes from the start of its struct, in a block.
    pub offset: Option<u32>,
    /// The bytes that it takes in a block. A runtime array takes none. Of an array of blocks, this
    /// is the size of one.
    pub size: Option<u32>,
    /// The bytes between the elements of the outermost array.
    pub array_stride: Option<u32>,
    /// The bytes between the columns of a matrix, or between its rows if it is row-major.
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored row by row.
    pub row_major: bool,
    /// The interface slot, if it states one.
    pub location: Option<u32>,
    /// The built-in that it is.
    pub built_in: Option<crate::spv::BuiltIn>,
    /// The members of a struct.
    pub members: Vec<Field>,
}

/// Makes fields, up to a limit.
pub(super) struct Fields<'m> {
    module: &'m Module,
    count: usize,
}

impl<'m> Fields<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, count: 0 }
    }

    pub fn of(&mut self, member: &Member) -> Result<Field, PassError> {
        self.count += 1;
        if self.count > MAX_FIELDS {
            let message = format!("the interface exceeds the limit of {MAX_FIELDS} fields");
            return Err(PassError::new("reflect", message));
        }
        let module = self.module;
        let (mut ty, mut array) = (member.ty, Vec::new());
        while let Some(level) = module.as_array(ty) {
            array.push(level.length.known().ok());
            ty = level.element;
        }
        let members = module.as_struct(ty).map_or(&[][..], |definition| &definition.members);
        let members =
            members.iter().map(|member| self.of(member)).collect::<Result<Vec<_>, _>>()?;
        let outermost = module.as_array(member.ty);
        let size = match outermost.filter(|_| member.offset.is_some()) {
            Some(array) if array.length == Length::Runtime => Some(0),
            Some(array) => array.stride.and_then(|it| it.checked_mul(array.length.known().ok()?)),
            None if module.as_struct(ty).is_some() => struct_size(&members),
            None => member.offset.and_then(|_| leaf_size(module, member)),
        };
        Ok(Field {
            name: text(module, member.name),
            ty: type_name(module, ty),
            array,
            offset: member.offset,
            size,
            array_stride: outermost.and_then(|array| array.stride),
            matrix_stride: member.matrix_stride,
            row_major: member.row_major,
            location: member.attributes.location,
            built_in: member.attributes.built_in,
            members,
        })
    }
}

/// A name that is there and says something: compilers give nameless blocks an empty one.
pub(super) fn text(module: &Module, name: Option<Name>) -> Option<String> {
    name.map(|name| module.text(name)).filter(|text| !text.is_empty()).map(String::from)
}

fn type_name(module: &Module, ty: Type) -> String {
    match module.kind(ty) {
        TypeKind::Struct(definition) => text(module, definition.name).unwrap_or("struct".into()),
        TypeKind::Pointer(_) => "pointer".into(),
        TypeKind::Generic(generic) => generic.opcode.to_string(),
        TypeKind::Numeric | TypeKind::Matrix => format!("{ty:?}"),
        _ => module.type_text(ty),
    }
}

fn struct_size(members: &[Field]) -> Option<u32> {
    // In a packed layout the last member may lie in the padding of the one before.
    let last = members.iter().max_by_key(|member| member.offset)?;
    last.offset?.checked_add(last.size?)
}

fn leaf_size(module: &Module, member: &Member) -> Option<u32> {
    let ty = member.ty;
    match member.matrix_stride.filter(|_| ty.is_matrix()) {
        Some(stride) if member.row_major => stride.checked_mul(ty.components()),
        Some(stride) => stride.checked_mul(ty.columns()),
        None => Layout::of(ty).size(module).ok(),
    }
}
