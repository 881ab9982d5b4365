//! Stored functions, inlined into a shader that is being built.

use rnir::interp::{Inputs, compare};
use rnir::{
    Builder, Cursor, Form, Module, Op, Stage, Type, Value, call_serialized, encode_function,
};
use rnir_testkit::{assert_valid, to_words};

use crate::support::output_of;

const DECLARATIONS: &str = "
struct $Data (block) {
    u32 x (offset=0)
    u32 y (offset=4)
}
struct $Pair {
    u32 a
    u32 b
}
var ssbo $Data @data (set=0, binding=0)
";

/// It returns early, has a local with an initializer, uses a binding and calls on.
const LIBRARY: &str = "
fn @mix($Pair %pair) -> u32 {
    var function u32 @sum = 100
    %a = extract %pair, 0
    %odd = iand %a, 1
    %is_odd = ieq %odd, 1
    if %is_odd {
        return %a
    }
    %b = extract %pair, 1
    u32 %twice = call @twice %b
    %old = load_deref @sum
    %new = iadd %old, %twice
    store_deref @sum, %new
    %y = deref_struct @data, 1
    store_deref %y, %new
    return %new
}
fn @twice(u32 %n) -> u32 {
    %sum = iadd %n, %n
    return %sum
}";

fn shader(declarations: &str, call: &str, rest: &str) -> Module {
    let text = format!(
        "{declarations}
        entry GLCompute @main
        fn @main() {{
            %x = deref_struct @data, 0
            %v = load_deref %x
            $Pair %pair = construct %v, %v
            {call}
            store_deref %x, %r
        }}
        {rest}"
    );
    rnir::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn stored() -> Vec<u8> {
    let library = rnir::read(format!("{DECLARATIONS}{LIBRARY}").as_bytes()).unwrap();
    rnir::encode_function(&library, library.functions().next().unwrap()).unwrap()
}

/// A builder just after the pair is made, and the pair.
fn at_pair(module: &mut Module) -> (Builder<'_>, Value) {
    let main = module.entry_points[0].function;
    let mut b = module.build(main);
    let pair = b.walk(b.root()).find(|&inst| b.op(inst) == Op::Construct).unwrap();
    b.cursor = Cursor::After(pair);
    (b, pair)
}

#[test]
fn it_computes_what_a_call_does() {
    let calls = "u32 %p = call @mix %pair\n u32 %q = call @mix %pair\n %r = imul %p, %q";
    let expected = shader(DECLARATIONS, calls, LIBRARY);
    let mut module = shader(DECLARATIONS, "u32 %r = mov 0", "");
    let (mut b, pair) = at_pair(&mut module);
    let placeholder = b.next(pair).unwrap();
    let [p, q] = [(); 2].map(|()| call_serialized(&mut b, &stored(), &[pair]).unwrap().unwrap());
    let product = b.imul(p, q);
    b.replace_and_remove(placeholder, product);
    drop(b);

    module.validate().unwrap();
    assert_eq!(module.globals().len(), 1, "the binding is shared");
    assert!(!module.to_string().contains("@mix"));
    assert!(compare(&expected, &module).unwrap() > 0);
    assert_valid(&to_words(&rnir::write(&module, Form::Spv).unwrap()));
}

#[test]
fn what_does_not_fit_is_refused_and_adds_no_code() {
    let other_buffer = DECLARATIONS.replace("offset=4", "offset=8");
    let other_pair = DECLARATIONS.replace("u32 b", "f32 b");
    for (declarations, count, words) in [
        (DECLARATIONS, 2, "takes 1 arguments, not 2"),
        (&other_pair, 1, "takes a $Pair as argument 0, not a $Pair"),
        (&other_buffer, 1, "with another type"),
    ] {
        let mut module = shader(declarations, "u32 %r = mov 0", "");
        let before = module.to_string();
        let (mut b, pair) = at_pair(&mut module);
        let error = call_serialized(&mut b, &stored(), &vec![pair; count]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert!(call_serialized(&mut b, &stored()[..20], &[pair]).is_err());
        drop(b);
        assert_eq!(module.to_string(), before);
    }
}

const COUNTER: &str = "
var private u32 @count = 0
fn @next() -> u32 {
    %old = load_deref @count
    %new = iadd %old, 1
    store_deref @count, %new
    return %new
}
fn @peek() -> u32 {
    %count = load_deref @count
    return %count
}";

/// What the calls of some stored functions give, as the digits of one number.
fn digits_from(calls: &[&[u8]]) -> u64 {
    let module = Module::build_shader(Stage::FRAGMENT, "count", |b| {
        let mut digits = b.imm(0);
        for stored in calls {
            let digit = call_serialized(b, stored, &[]).unwrap().unwrap();
            let shifted = b.imul(digits, 10);
            digits = b.iadd(shifted, digit);
        }
        let output = b.output("digits", Type::U32, 0);
        b.store(output, digits);
    });
    output_of(&module, &Inputs::default(), Type::U32).get(0)
}

#[test]
fn calls_share_a_private_global() {
    let mut library = rnir::read(COUNTER.as_bytes()).unwrap();
    let [next, peek] = library.functions().collect::<Vec<_>>()[..] else { unreachable!() };
    let [named_next, named_peek] = [next, peek].map(|it| encode_function(&library, it).unwrap());
    assert_eq!(digits_from(&[&named_next, &named_next, &named_peek]), 122);
    library.strip();
    let nameless = encode_function(&library, next).unwrap();
    assert_eq!(digits_from(&[&nameless, &named_next, &nameless, &nameless]), 1123);
}

#[test]
fn a_global_of_the_same_name_must_start_alike() {
    Module::build_shader(Stage::FRAGMENT, "count", |b| {
        let [first, second] =
            [COUNTER.into(), COUNTER.replace("= 0", "= 5")].map(|text: String| {
                let library = rnir::read(text.as_bytes()).unwrap();
                let stored =
                    encode_function(&library, library.functions().next().unwrap()).unwrap();
                call_serialized(b, &stored, &[])
            });
        first.unwrap();
        let error = second.unwrap_err().to_string();
        assert!(error.contains("`count`") && error.contains("another initializer"), "{error}");
    });
}
