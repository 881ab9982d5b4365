//! Clones, imports, stripping and the hash.

use rnir::{
    Form, Importer, Member, Modes, Module, Op, Pipeline, RoundTrip, StructType, Type, Variable,
};
use rnir_testkit::{example_shaders, glsl_with, random_program, to_bytes};

fn read(text: &str) -> Module {
    rnir::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

const COUNTER: &str = "
struct $Pair {
    f32 first
    array<f32, 4> rest
}
const f32 @step = spec 1.5 (id=2)
var private $Pair @pair
var uniform f32 @loose (location=3)
var input f32 @in (location=3)

fn @count(u32 %i) -> f32 {
    var function f32 @local = @step
    %rest = deref_struct @pair, 1
    %element = deref_array %rest, %i (in_bounds)
    %old = load_deref %element
    store_deref @local, %old
    return %old
}";

#[test]
fn a_cloned_function_has_its_own_code_and_locals() {
    let mut module = read(COUNTER);
    let original = module.functions().next().unwrap();
    let before = module.code(original).unwrap().to_string();
    let clone = module.clone_function(original);
    module.validate().unwrap();

    let mut b = module.build(clone);
    let (local, store) = (b.locals()[0], b.previous(b.terminator(b.root())).unwrap());
    assert_eq!(b.arg(store, 0), local.into());
    b.remove(store);
    b.module_mut().variable_mut(local).initializer = None;
    drop(b);
    module.remove_function(clone);
    assert_eq!(module.code(original).unwrap().to_string(), before);
    assert!(module.variable(module.code(original).unwrap().locals()[0]).initializer.is_some());
}

#[test]
fn a_cloned_variable_is_edited_alone() {
    let mut module = read(COUNTER);
    let original = module.globals()[2];
    let clone = module.clone_variable(original);
    assert_eq!(module.variable(clone), module.variable(original));
    module.variable_mut(clone).attributes.location = Some(4);
    assert_eq!(module.variable(original).attributes.location, Some(3));
    assert_eq!(module.globals().last(), Some(&clone));
}

#[test]
fn a_deref_chain_is_cloned_onto_another_root() {
    let mut module = read(COUNTER);
    let rows = module.array_of(Type::VEC2, 9);
    let other = module.add_struct(StructType::new([Type::U32, rows].map(Member::new)));
    let shared = module.add_variable(Variable::new(other, Modes::SHARED));
    let function = module.functions().next().unwrap();
    let mut b = module.build(function);
    let element = b.walk(b.root()).find(|&inst| b.op(inst) == Op::DerefArray).unwrap();

    let same = b.clone_deref(element);
    assert!(same != element && b.arg(same, 0) != b.arg(element, 0));
    assert_eq!((b.ty(same), b.deref_root(same)), (b.ty(element), b.deref_root(element)));
    let moved = b.clone_deref_onto(element, shared);
    assert_eq!((b.pointee(moved), b.modes(moved)), (Type::VEC2, Modes::SHARED));
    assert_eq!((b.arg(moved, 1), b.flags(moved)), (b.param(0), b.flags(element)));
    drop(b);
    module.validate().unwrap();
}

#[test]
fn an_import_brings_what_is_used_once_and_takes_substitutes() {
    let source = read(COUNTER);
    let (function, pair) = (source.functions().next().unwrap(), source.globals()[0]);
    let step = source.constants().find(|&constant| source.is_open(constant)).unwrap();
    let mut target = Module::new();
    let two = target.const_u32(2f32.to_bits());
    let mut importer = Importer::new(&source, &mut target);
    importer.bind_constant(step, two);
    let (copy, pair) = (importer.function(function), importer.variable(pair));
    assert_eq!(importer.function(function), copy);
    target.validate().unwrap();
    assert_eq!(target.globals(), [pair]);
    assert_eq!(target.variable(target.code(copy).unwrap().locals()[0]).initializer, Some(two));
}

#[test]
fn stripping_keeps_only_the_names_of_entry_points() {
    let shader = |name: &str, flags: &[&str]| {
        let source = format!(
            "#version 450
            layout(constant_id = 0) const float {name}_k = 1.0;
            layout(binding = 0) uniform {name}_U {{ float {name}_m; }} {name}_u;
            layout(location = 0) out float {name}_out;
            float {name}_f(float {name}_p) {{ float {name}_l = {name}_p; return {name}_l * {name}_k; }}
            void main() {{ {name}_out = {name}_f({name}_u.{name}_m); }}"
        );
        rnir::read(&to_bytes(&glsl_with("frag", &source, flags))).unwrap()
    };
    let (mut apple, pear) = (shader("apple", &["-g"]), shader("pear", &[]));
    assert_eq!(rnir::hash(&apple).unwrap(), rnir::hash(&pear).unwrap());
    assert!(apple.to_string().contains("apple_m") && apple.to_string().contains(" at "));
    apple.strip();
    let text = apple.to_string();
    assert!(!text.contains("apple") && !text.contains(" at ") && text.contains("main"), "{text}");
}

#[test]
fn uniform_locations_go_only_on_request() {
    let mut module = read(COUNTER);
    let locations = |module: &Module| {
        [1, 2].map(|at| module.variable(module.globals()[at]).attributes.location)
    };
    module.strip();
    assert_eq!(locations(&module), [Some(3), Some(3)]);
    module.strip_uniform_locations();
    assert_eq!(locations(&module), [None, Some(3)]);
}

#[test]
fn the_hash_is_stable_and_follows_the_meaning() {
    let hash = |text: &str| rnir::hash(&read(text)).unwrap().to_string();
    assert_eq!(hash(COUNTER), "4c477fb4dbd8b404f3f404e7150317a27ab7fe326ab81c505b623d0813abac83");
    assert_ne!(hash(&COUNTER.replace("1.5", "2.5")), hash(COUNTER));
}

#[test]
fn a_round_trip_after_each_pass_changes_nothing() {
    let random = (0..4).map(|seed| rnir_testkit::glsl("comp", &random_program(seed)));
    for words in example_shaders().into_iter().map(|(_, words)| words).chain(random) {
        for (passes, form) in [("inline,promote-vars,optimize", Form::Spv), ("classic", Form::Nirb)]
        {
            let result = |copier: Option<RoundTrip>| {
                let mut module = rnir::read(&to_bytes(&words)).unwrap();
                let mut pipeline: Pipeline = passes.parse().unwrap();
                match copier {
                    Some(mut copier) => pipeline.run_observed(&mut module, &mut [&mut copier]),
                    None => pipeline.run(&mut module),
                }
                .unwrap();
                module.strip();
                rnir::write(&module, form).unwrap()
            };
            let plain = result(None);
            for copier in [RoundTrip::Nirb, RoundTrip::Nir, RoundTrip::Clone] {
                assert!(result(Some(copier)) == plain, "{passes} with {copier:?}");
            }
        }
    }
}
