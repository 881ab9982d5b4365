//! Constants, undefs and the graph of specialization constants.

use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use smallvec::SmallVec;

use crate::storage::hash;
use crate::{GenericId, Lanes, Module, Name, Type, Value};

/// A view of a constant, from [`Module::constant`].
///
/// Each has one form: a scalar or vector whose bits are all known is [`Bits`](Self::Bits). Like
/// other numeric values, `Bits` and undefs have only a shape, and take the type that each use needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant<'a> {
    /// A scalar or vector: the bits of each component, zero-extended.
    Bits(&'a [u64]),
    /// Any value, and perhaps another at each use.
    Undef,
    /// All zeros, of a type that is no scalar or vector.
    Null,
    /// A matrix, array or struct, or a vector with an open or undefined component, by its parts.
    Composite(&'a [Value]),
    /// A scalar that the pipeline may set.
    Spec {
        /// The number that the pipeline knows it by.
        id: Option<u32>,
        /// Its bits if the pipeline does not set it.
        default: u64,
    },
    /// A SPIR-V operation on constants that is left open, with the values for its
    /// [`Operand::Arg`](crate::Operand)s: the operation inside an OpSpecConstantOp, or an
    /// instruction that makes a constant by itself.
    Operation(GenericId, &'a [Value]),
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Bits,
    Undef,
    Null,
    Composite,
    Spec(Option<u32>),
    Operation(GenericId),
}

#[derive(Clone, Copy, Debug)]
struct Record {
    ty: Type,
    form: Form,
    open: bool,
    depth: u16,
    start: u32,
    len: u32,
}

#[derive(Clone, Debug, Default)]
struct Records {
    records: Vec<Record>,
    lanes: Vec<u64>,
    parts: Vec<Value>,
}

impl Records {
    #[inline]
    fn view(&self, index: usize) -> (Type, Constant<'_>) {
        let record = &self.records[index];
        let range = record.start as usize..(record.start + record.len) as usize;
        let constant = match record.form {
            Form::Bits => Constant::Bits(&self.lanes[range]),
            Form::Undef => Constant::Undef,
            Form::Null => Constant::Null,
            Form::Composite => Constant::Composite(&self.parts[range]),
            Form::Spec(id) => Constant::Spec { id, default: self.lanes[range.start] },
            Form::Operation(generic) => Constant::Operation(generic, &self.parts[range]),
        };
        (record.ty, constant)
    }

    fn push(&mut self, ty: Type, constant: Constant) -> u32 {
        let (form, lanes, parts): (_, &[u64], &[Value]) = match &constant {
            Constant::Bits(lanes) => (Form::Bits, lanes, &[]),
            Constant::Undef => (Form::Undef, &[], &[]),
            Constant::Null => (Form::Null, &[], &[]),
            Constant::Composite(parts) => (Form::Composite, &[], parts),
            Constant::Spec { id, default } => (Form::Spec(*id), std::slice::from_ref(default), &[]),
            Constant::Operation(generic, parts) => (Form::Operation(*generic), &[], parts),
        };
        let (mut open, mut depth) = (matches!(form, Form::Spec(_) | Form::Operation(_)), 0);
        for part in parts.iter().filter_map(|part| part.constant_index()) {
            open |= self.records[part].open;
            depth = self.records[part].depth.saturating_add(1).max(depth);
        }
        let start = if lanes.is_empty() { self.parts.len() } else { self.lanes.len() } as u32;
        self.lanes.extend_from_slice(lanes);
        self.parts.extend_from_slice(parts);
        self.records.push(Record {
            ty,
            form,
            open,
            depth,
            start,
            len: (lanes.len() + parts.len()) as u32,
        });
        self.records.len() as u32 - 1
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct ConstantTable {
    all: Records,
    numbers: HashTable<u32>,
    names: FxHashMap<Value, Name>,
}

impl ConstantTable {
    fn intern(&mut self, ty: Type, constant: Constant) -> Value {
        let key = constant_hash((ty, constant));
        match self.numbers.find(key, |&n| self.all.view(n as usize) == (ty, constant)) {
            Some(&number) => Value::constant(number),
            None => self.add(key, |all| all.push(ty, constant)),
        }
    }

    /// As [`intern`](Self::intern), for the commonest constant by far: a scalar's bits.
    fn intern_scalar(&mut self, ty: Type, bits: u64) -> Value {
        let (key, Records { records, lanes, .. }) = (hash(&(ty, bits)), &self.all);
        let is_same = |&number: &u32| {
            let record = &records[number as usize];
            record.ty == ty
                && matches!(record.form, Form::Bits)
                && lanes[record.start as usize] == bits
        };
        if let Some(&number) = self.numbers.find(key, is_same) {
            return Value::constant(number);
        }
        self.add(key, |Records { records, lanes, .. }| {
            let start = lanes.len() as u32;
            lanes.push(bits);
            records.push(Record { ty, form: Form::Bits, open: false, depth: 0, start, len: 1 });
            records.len() as u32 - 1
        })
    }

    #[inline(always)]
    fn add(&mut self, key: u64, push: impl FnOnce(&mut Records) -> u32) -> Value {
        let Self { all, numbers, .. } = self;
        if numbers.is_empty() {
            if all.records.is_empty() {
                (all.records, all.lanes) = (Vec::with_capacity(28), Vec::with_capacity(48));
            }
            *numbers = HashTable::with_capacity(28);
        }
        let number = push(all);
        numbers.insert_unique(key, number, |&n| constant_hash(all.view(n as usize)));
        Value::constant(number)
    }
}

#[inline]
fn constant_hash((ty, constant): (Type, Constant)) -> u64 {
    match constant {
        Constant::Bits(&[bits]) => hash(&(ty, bits)),
        _ => hash(&(ty, constant)),
    }
}

/// Constants. A method that takes one panics on any other value, unless it returns an `Option`.
impl Module {
    /// A scalar or vector of the shape of `ty`. Bits above its size are dropped.
    ///
    /// # Panics
    /// Unless there is one lane for each component.
    #[track_caller]
    pub fn const_bits(&mut self, ty: Type, lanes: &[u64]) -> Value {
        assert!(
            ty.is_numeric() && lanes.len() == ty.components() as usize,
            "{} lanes for a {}",
            lanes.len(),
            self.type_text(ty)
        );
        let mask = u64::MAX >> (64 - ty.bits());
        if let [lane] = lanes {
            return self.constants.intern_scalar(ty.shape(), lane & mask);
        }
        let mut masked = [0; 16];
        masked.iter_mut().zip(lanes).for_each(|(masked, lane)| *masked = lane & mask);
        self.constants.intern(ty.shape(), Constant::Bits(&masked[..lanes.len()]))
    }

    /// A scalar or vector with the same bits in each component.
    #[track_caller]
    pub fn const_splat(&mut self, ty: Type, bits: u64) -> Value {
        self.const_bits(ty, &[bits; 16][..ty.components() as usize])
    }

    /// A scalar, vector or matrix.
    pub fn const_lanes(&mut self, lanes: &Lanes) -> Value {
        let ty = lanes.ty();
        if ty.is_numeric() {
            return self.const_bits(ty, lanes.as_slice());
        }
        let columns = lanes.as_slice().chunks(ty.components() as usize);
        let columns: SmallVec<[Value; 4]> =
            columns.map(|column| self.const_bits(ty.column(), column)).collect();
        self.const_composite(ty, &columns)
    }

    /// A 32-bit integer.
    pub fn const_u32(&mut self, number: u32) -> Value {
        self.constants.intern_scalar(Type::U32, number.into())
    }

    /// A truth value.
    pub fn const_bool(&mut self, truth: bool) -> Value {
        self.constants.intern_scalar(Type::BOOL, truth.into())
    }

    /// The value of any type that is all zeros.
    pub fn const_null(&mut self, ty: Type) -> Value {
        if ty.is_numeric() {
            self.const_splat(ty, 0)
        } else {
            self.constants.intern(ty, Constant::Null)
        }
    }

    /// An undefined value of any type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.constants.intern(ty.shape(), Constant::Undef)
    }

    /// A vector, matrix, array or struct from one constant for each of its parts.
    pub fn const_composite(&mut self, ty: Type, parts: &[Value]) -> Value {
        if ty.is_numeric() && parts.len() == ty.components() as usize {
            let mut lanes = [0; 16];
            let known = parts
                .iter()
                .zip(&mut lanes)
                .all(|(&part, lane)| self.as_u64(part).map(|bits| *lane = bits).is_some());
            if known {
                return self.const_bits(ty, &lanes[..parts.len()]);
            }
        }
        self.constants.intern(ty, Constant::Composite(parts))
    }

    /// A new specialization constant of a scalar type.
    pub fn add_spec_constant(&mut self, ty: Type, id: Option<u32>, default: u64) -> Value {
        Value::constant(self.constants.all.push(ty, Constant::Spec { id, default }))
    }

    /// Changes the default of a [`Constant::Spec`].
    pub fn set_spec_default(&mut self, spec: Value, default: u64) {
        let record = *self.record(spec);
        assert!(matches!(record.form, Form::Spec(_)), "expected a specialization constant");
        self.constants.all.lanes[record.start as usize] = default;
    }

    /// A [`Constant::Operation`].
    pub fn const_operation(&mut self, ty: Type, operation: GenericId, args: &[Value]) -> Value {
        self.constants.intern(ty, Constant::Operation(operation, args))
    }

    /// What a constant is.
    #[inline]
    #[track_caller]
    pub fn constant(&self, value: Value) -> Constant<'_> {
        self.as_constant(value).expect("expected a constant")
    }

    /// What a value is, if it is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<Constant<'_>> {
        Some(self.constants.all.view(value.constant_index()?).1)
    }

    /// The type of a constant.
    #[inline]
    pub fn constant_type(&self, value: Value) -> Type {
        self.record(value).ty
    }

    /// The bits of each component, if the value is a known scalar or vector.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<&[u64]> {
        if let Constant::Bits(lanes) = self.as_constant(value)? { Some(lanes) } else { None }
    }

    /// A scalar, vector or matrix whose bits are all known.
    pub fn as_lanes(&self, value: Value) -> Option<Lanes> {
        let (constant, ty) = (self.as_constant(value)?, self.constant_type(value));
        match constant {
            Constant::Bits(lanes) => Some(Lanes::new(ty, lanes.iter().copied())),
            Constant::Null if ty.is_matrix() => Some(Lanes::zero(ty)),
            Constant::Composite(columns) if ty.is_matrix() => {
                let columns = columns.iter().map(|&column| self.as_bits(column));
                let columns: SmallVec<[&[u64]; 4]> = columns.collect::<Option<_>>()?;
                Some(Lanes::new(ty, columns.into_iter().flatten().copied()))
            }
            _ => None,
        }
    }

    /// The bits of a known scalar.
    #[inline]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        if let &[bits] = self.as_bits(value)? { Some(bits) } else { None }
    }

    /// The bits of a known scalar, if they fit.
    #[inline]
    pub fn as_u32(&self, value: Value) -> Option<u32> {
        self.as_u64(value)?.try_into().ok()
    }

    /// Whether the value is an undef.
    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        value.is_constant() && matches!(self.record(value).form, Form::Undef)
    }

    /// Whether the value is a constant that depends on specialization.
    #[inline]
    pub fn is_open(&self, value: Value) -> bool {
        value.is_constant() && self.record(value).open
    }

    /// The levels of constants inside a constant.
    pub fn constant_depth(&self, value: Value) -> u32 {
        self.record(value).depth.into()
    }

    /// A component, column, element or member of a constant, unless it has no such part or is the
    /// result of an open operation.
    pub fn constant_part(&mut self, value: Value, index: u32) -> Option<Value> {
        let ty = self.constant_type(value);
        let part = self.part_type(ty, index)?;
        match self.constant(value) {
            Constant::Bits(lanes) => {
                let lane = *lanes.get(index as usize)?;
                Some(self.const_bits(part, &[lane]))
            }
            Constant::Undef => Some(self.undef(part)),
            Constant::Null => Some(self.const_null(part)),
            Constant::Composite(parts) => parts.get(index as usize).copied(),
            Constant::Spec { .. } | Constant::Operation(..) => None,
        }
    }

    /// Every constant, used or not. Each comes after its parts.
    pub fn constants(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.constants.all.records.len() as u32).map(Value::constant)
    }

    /// The parts of all composite constants and the arguments of all constant operations together.
    pub fn constant_parts(&self) -> usize {
        self.constants.all.parts.len()
    }

    /// The debug name of an open constant.
    pub fn constant_name(&self, value: Value) -> Option<Name> {
        self.constants.names.get(&value).copied()
    }

    /// Names an open constant, or takes its name away.
    pub fn set_constant_name(&mut self, value: Value, name: Option<Name>) {
        match name {
            Some(name) => self.constants.names.insert(value, name),
            None => self.constants.names.remove(&value),
        };
    }

    pub(crate) fn strip_constants(&mut self) {
        self.constants.names.clear();
    }

    #[inline]
    fn record(&self, value: Value) -> &Record {
        &self.constants.all.records[value.constant_index().expect("expected a constant")]
    }
}
