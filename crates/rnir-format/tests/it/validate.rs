//! One bad case for each rule of the validator that text can break. The tests of `rnir-ir` have the rest.

use rnir_ir::Limits;

use crate::refused;

const DECLARATIONS: &str = "\
    struct $S { f32, array<f32, 2> }|\
    struct $T { f32, array<f32, 3> }|\
    struct $B (block) { array<f32, runtime> }|\
    var private $S @s|var private $T @t|var ssbo $B @buffer|var ssbo void @raw (untyped)|\
    var private f32x2 @v|var private bool @flag|var input f32 @in|var shared u32 @n|\
    var uniform image<f32, 2D> @image|var uniform sampler @sampler|\
    intrinsic @mine(f32) -> u32|intrinsic @twins() (index=a, index=a)|fn @g(f32) -> f32|\
    fn @f(f32 %x, f32x2 %uv, bool %b, $S %whole) {|";

#[track_caller]
fn bad_code(cases: &[(&str, &'static str)]) {
    let cases = cases.iter().map(|&(code, words)| (format!("{DECLARATIONS}{code}|}}"), words));
    refused(&Limits::default(), cases);
}

#[test]
fn the_header() {
    for (line, words) in [
        ("memory_model 8", "8 is no memory model"),
        ("addressing_model 9", "9 is no addressing model"),
        ("memory_model OpenCL", "OpenCL kernel"),
        ("addressing_model Physical64", "OpenCL kernel"),
        ("capability Kernel", "OpenCL kernel"),
    ] {
        let error = rnir_format::parse(line.as_bytes(), &Limits::default()).unwrap_err();
        assert!(error.to_string().contains(words), "{line}: {error}");
    }
}

#[test]
fn types_and_constants() {
    refused(
        &Limits::default(),
        [
            ("type $T = ^array<f32, 0>", "at least one element"),
            ("type $T = ^array<void, 1>", "cannot be void"),
            ("const u32 @n = 2|type $T = ^array<f32, @n>", "specialization constant"),
            ("const bool @n = spec true|type $T = ^array<f32, @n>", "specialization constant"),
            ("struct ^$S { array<f32, runtime>, f32 }", "only the last member"),
            ("type $T = ^sampled<sampler>", "must be an image"),
            ("type $T = ^image<bool, 2D>", "must be a number"),
            ("type ^$T = OpFAdd", "cannot stand here"),
            ("type ^$T = OpTypeRayQueryKHR[Coherent]", "only the result"),
            ("const u32 ^@c = OpIAdd[AlignmentId(const u32 4)] u32 1, u32 1", "name no ids"),
            ("type ^$T = OpTypeRayQueryKHR 1", "too many operands"),
            ("type ^$T = OpTypeRuntimeArray u32 1", "only an operation has arguments"),
            ("type ^$T = OpTypeRuntimeArray const u32 true", "a constant operand must be u32"),
            ("const array<f32, runtime> @c = ^null", "a runtime array is no value"),
            ("const array<f32, 2> @c = ^[1.0]", "expected 2 parts, found 1"),
            ("const array<f32, 1> @c = ^[true]", "part 0 must be f32"),
            ("const u32 @n = spec 1|const array<f32, @n> @c = ^[1.0]", "a known number of parts"),
            ("var private f32 @x|const array<ptr<private, f32>, 1> @c = [^@x]", "a constant"),
            ("const u32 ^@c = OpIAdd u32 1, u32 true", "argument 1 must be u32"),
            ("const u32 ^@c = OpStore u32 1, u32 1", "cannot stand here"),
        ],
    );
}

#[test]
fn variables_functions_and_entry_points() {
    refused(
        &Limits::default(),
        [
            ("var private void ^@x", "only an untyped variable"),
            ("var private array<f32, runtime> ^@x", "a runtime array is no value"),
            ("var private f32 ^@x = true", "the initializer must be f32"),
            ("var input f32 ^@x (component=4)", "components 0 to 3"),
            ("var input f32 ^@x (XfbBuffer)", "is missing"),
            ("var input f32 ^@x (XfbBuffer(\"0\"))", "operand 0 of XfbBuffer must be"),
            ("var ssbo f32 ^@x (CounterBuffer(1))", "must be IdRef"),
            ("fn ^@f(void)", "cannot be void"),
            ("fn ^@f() (preamble=@g)|fn @g()", "a preamble has a body"),
            ("fn @f(f32) {}|^entry Vertex @f", "takes and returns nothing"),
            ("fn @f() {}|^entry GLCompute @f (LocalSize(1, 1))", "is missing"),
            ("entry Vertex @f|fn @f() {}|fn ^@g() { call @f }", "nothing may call"),
            ("fn ^@f() { call @f }", "recursion"),
            ("fn @f() { call @g }|fn ^@g() { call @f }", "recursion"),
            ("fn ^@f() (preamble=@f) {}", "recursion"),
            ("fn @f() -> f32 { ^}", "expected 1 argument, found 0"),
            ("fn @f() -> f32 { ^return true }", "the result must be f32"),
        ],
    );
}

#[test]
fn declarations_name_nothing_that_a_pass_may_remove() {
    let matrix = "OpTypeCooperativeMatrixKHR type f16, const u32 3, const u32 16, const u32 16,";
    let holding = |operand| format!("type ^$m = {matrix} {operand}|var private $m @x");
    let cases = [
        (holding("var @in"), "only a variable's decoration"),
        (holding("fn @f"), "only an instruction"),
        ("fn ^@g() (CounterBuffer(var @in)) {}".into(), "only a variable's decoration"),
        ("var ssbo f32 ^@x (CounterBuffer(fn @f))".into(), "only an instruction"),
        ("var ssbo f32 @x (CounterBuffer(var @y))|var input f32 ^@y".into(), "but a buffer"),
    ];
    let rest = "|var input u32 @in|fn @f() {}";
    refused(&Limits::default(), cases.map(|(start, words)| (start + rest, words)));
}

#[test]
fn scope() {
    bad_code(&[
        ("if %b { %y = fneg %x }|^%z = fneg %y", "%y is not defined before this"),
        ("if %b { %y = fneg %x } else { ^%z = fneg %y }", "%y is not defined"),
        ("loop { %y = fneg %x } continue { ^%z = fneg %y }", "%y is not defined"),
        (
            "loop {|f32 %y = phi %x|break|} continue { repeat %y }|^%z = fneg %y",
            "%y is not defined",
        ),
        ("loop {|f32 %y = phi %x|^f32 %z = phi %y|}", "%y is not defined"),
        (
            "switch 0 { case 0 { %y = fneg %x } case default { ^%z = fneg %y } }",
            "%y is not defined",
        ),
        ("f32 %r = decl_reg|^%y = fneg %r", "only load_reg and store_reg"),
        ("f32 %r = decl_reg|loop { ^f32 %y = phi %r }", "a phi cannot take"),
        (
            "%a = deref_struct @s, 1|%all = deref_wildcard %a|^%y = load_deref %all",
            "only copy_deref",
        ),
    ]);
}

#[test]
fn control_flow() {
    bad_code(&[
        ("^return|demote", "must be the last"),
        ("^if %x {}", "must be bool"),
        ("^switch %b { case default {} }", "a scalar integer"),
        ("^switch 0 { case 1 {} }", "exactly one default case, not 0"),
        ("^switch 0 { case default {} case default {} }", "not 2"),
        ("^switch 0 { case 1, default {} case 1 {} }", "case 1 occurs twice"),
        ("^switch 0u8 { case 256, default {} }", "does not fit in 8 bits"),
        ("^if %b (control=[4]) {}", "not a known SelectionControl"),
        ("^loop (control=[8]) {}", "takes 1 parameters"),
        ("if %b { ^f32 %y = phi }", "no jump comes here"),
        ("loop { ^f32 %y = phi }", "needs one value on entry"),
        ("loop { ^f32 %y = phi true }", "the value on entry must be f32"),
        ("loop {}|^f32 %y = phi %x", "only a phi of a loop's body"),
        ("if %b { yield %x ^}|f32 %y = phi", "for 1 phis, found 0"),
        ("loop { ^break %b }|f32 %y = phi", "phi 0 must be f32"),
        ("switch 0 { case default { loop { ^break_switch } } }", "crosses only ifs"),
        ("loop {} continue { ^continue }", "from the loop's body"),
        ("loop {} continue { ^return }", "left only by repeat or break"),
        ("loop {} continue { ^unreachable }", "left only by repeat or break"),
        ("loop {} continue { loop { ^kill } }", "left only by repeat or break"),
        ("loop {} continue { if %b { if %b { ^break } } }", "no more than one if"),
        ("loop {} continue { switch 0 { case default { ^break } } }", "no more than one if"),
        ("loop {} continue { ^if %b { break } else { break } }", "only one arm"),
        ("loop {} continue { if %b { ^demote|break } }", "may have an effect"),
        ("loop {} continue { if %b { break }|^%y = load_deref @v }", "may have an effect"),
        ("loop {} continue { if %b { break }|^if %b { break } }", "may have an effect"),
    ]);
}

#[test]
fn arithmetic_and_composites() {
    bad_code(&[
        ("^f32 %y = fadd %x, %uv", "operand `b` of fadd"),
        ("^f64 %y = fneg %x", "the result of fneg"),
        ("^f32 %y = mov %uv.z", "past the end"),
        ("^f32x4 %y = mov %uv.xxxxxx", "has 6 components"),
        ("^f32 %y = mov %whole.x", "cannot be swizzled"),
        ("^f32x2 %y = construct %x, %x", "mov, vec and bcsel"),
        ("^$S %y = construct %x", "expected 2 parts"),
        ("^$S %y = construct %x, %x", "part 1 must be array<f32, 2>"),
        ("^f32 %y = extract %whole, 2", "$S has no part 2"),
        ("^f32 %y = extract f32x2x2 null, 2", "has no part 2"),
        ("^bool %y = extract %whole, 0", "the result must be f32"),
        ("^%y = insert %whole, %b, 0", "argument 1 must be f32"),
        ("^%y = select %x, %whole, %whole", "argument 0 must be bool"),
        ("^select %b, %x, %x", "cannot be void"),
        ("^$T %y = copy_logical %whole", "differ only in layout"),
        ("^f32 %y = copy_logical %x", "an array or a struct"),
    ]);
}

#[test]
fn derefs_and_memory() {
    bad_code(&[
        ("^ptr<private, f32> %p = deref_struct %x, 0", "must be an address"),
        ("^%p = deref_struct @v, 0", "must be a struct"),
        ("^%p = deref_array @s, 0", "an array, a matrix or a vector"),
        ("^%p = deref_wildcard @v", "an array or a matrix"),
        ("^%p = deref_array @v, %b", "the index must be"),
        ("^ptr<shared, f32> %p = deref_array @v, 0", "the modes of its parent"),
        ("^ptr<private, u32> %p = deref_array @v, 0", "must point to f32"),
        ("^%p = deref_ptr_as_array @raw, 1", "untyped"),
        ("^ptr<global, f32> %p = deref_cast %x", "a 64-bit integer"),
        ("^ptr<image, f32> %p = deref_texel @v, 0, 0", "an image"),
        ("^ptr<image, f32> %p = deref_texel @image, %b, 0", "the coordinates"),
        ("^ptr<shared, f32> %p = deref_texel @image, %uv, 0", "the mode `image`"),
        ("^f32 %y = load_deref @v", "the result must be f32x2"),
        ("^%y = load_deref @buffer", "a runtime array is no value"),
        ("^store_deref @v, %x", "`value` must be f32x2"),
        ("^store_deref @in, %x", "nothing may write"),
        ("^store_deref @v", "expected 2 arguments, found 1"),
        ("^copy_deref @s, @t", "differ only in layout"),
        ("^copy_deref @raw, @raw", "must have a type"),
        (
            "%a = deref_struct @s, 1|%c = deref_struct @t, 1|%1 = deref_wildcard %a|\
             %2 = deref_wildcard %c|^copy_deref %1, %2",
            "must pair up",
        ),
        ("^%n = array_length @buffer", "of a runtime array"),
    ]);
}

#[test]
fn intrinsics() {
    bad_code(&[
        ("^%y = ddx %b", "`value` must be floats"),
        ("^f32x2 %y = ddx %x", "the result must be f32"),
        ("^%y = vote_all %x", "must be bool"),
        ("^%y = shuffle %whole, 0", "a scalar or a vector"),
        ("^%y = shuffle %x, %uv", "a scalar integer"),
        ("^%y = inverse_ballot %x", "must be u32x4"),
        ("^f32 %y = demote", "must be void"),
        ("^%y = load_reg %x", "a decl_reg"),
        ("f32 %r = decl_reg|^store_reg %b, %r", "`value` must be f32"),
        ("^sampler %y = image_of %x", "a handle"),
        ("^sampler %y = image_of sampler undef", "a sampled image"),
        ("^sampler %y = sampled_image sampler undef, sampler undef", "an image and a sampler"),
        ("^%y = interp_deref_at_offset @in, %x", "two floats"),
        ("^%y = deref_atomic @flag, %b", "integers or floats"),
        ("^store_scratch %b, 0", "integers or floats"),
        ("^u64 %y = shared_atomic 0, 1", "the result must be"),
        ("^u32 %y = shared_atomic_swap 0, 1u64, 1", "`comparator`"),
        ("^u32 %y = load_global 0", "`address` must be 64 bits or two words"),
        ("^%y = load_deref @v (access=512)", "access cannot be 512"),
        ("^%y = load_deref @v (align=3)", "align cannot be 3"),
        ("^%y = load_deref @v (scope=99)", "scope cannot be 99"),
        ("^store_deref @v, %uv (write_mask=z)", "write_mask cannot be 4"),
        ("^%y = deref_atomic @n, 1 (atomic_op=99)", "atomic_op cannot be 99"),
        ("^%y = deref_atomic @v, %uv (atomic_op=iadd)", "atomic_op cannot be 0"),
        ("^memory_barrier (semantics=1)", "semantics cannot be 1"),
        ("^%y = reduce %x (reduction_op=fsub)", "reduction_op"),
        ("^%y = reduce %b (reduction_op=fadd)", "reduction_op"),
        ("^%y = reduce %x (reduction_op=fadd, cluster_size=3)", "cluster_size"),
        ("^%y = quad_swap %x (direction=3)", "direction"),
        ("^f32 %y = load_input 0 (component=4)", "component"),
        ("^%y = load_barycentric (interpolation=0x80000000)", "interpolation"),
    ]);
}

#[test]
fn textures() {
    bad_code(&[
        ("^f32x4 %y = txl texture=@image, coord=%uv", "txl needs a `lod`"),
        ("^f32x4 %y = tex texture=@image, coord=%uv, bias=%x", "tex takes no `bias`"),
        ("^f32x4 %y = tex texture=@image, coord=%x", "`coord` must have 2 components"),
        ("^f32x4 %y = tex texture=@image, coord=[true, true]", "must be floats"),
        ("^f32x4 %y = tex texture=@image, sampler=@image, coord=%uv", "a sampler or its address"),
        ("^f32x4 %y = tex texture=@image, coord=%x (dim=1D)", "those of the image"),
        ("^f32x4 %y = tex texture=@image, coord=%uv, texture_offset=0", "two sources name"),
        ("^f32x4 %y = txf_ms texture=@image, coord=%uv, ms_index=0", "not multisampled"),
        ("^f32x4 %y = tex coord=%uv", "the texel type"),
        ("^f32x2 %y = tex texture=@image, coord=%uv", "must have 4 components"),
        ("^f32x4 %y = tex texture=@image, coord=%uv (sparse)", "must have 5 components"),
        ("^boolx4 %y = tex texture=@image, coord=%uv", "must be numbers"),
        ("^i32 %y = txs texture=@image", "must have 2 components"),
        ("^i32x3 %y = txs texture=@image (sparse)", "can be sparse"),
        ("^f32 %y = image_store texture=@image, coord=%uv, texel=%x", "must be void"),
        ("^f32 %y = tex texture=@image, coord=%uv, comparator=%x (shadow=false)", "only a shadow"),
        ("^f32x4 %y = tex texture=@image, coord=%uv (component=1)", "only tg4"),
        ("^f32x4 %y = tg4 texture=@image, coord=%uv (component=4)", "components 0 to 3"),
        ("^f32x4 %y = txf texture=@image, coord=%uv (scope=99)", "known scope"),
        ("^f32x4 %y = txf texture=@image, coord=%uv (access=512)", "access flag"),
    ]);
}

#[test]
fn calls_and_generic_instructions() {
    bad_code(&[
        ("^%y = call @g", "expected 1 argument, found 0"),
        ("^%y = call @g %b", "argument 0 must be f32"),
        ("^call @g %x", "the result must be f32"),
        ("^%y = intrinsic @mine %uv", "argument 0 must be f32"),
        ("^intrinsic @twins", "one name"),
        ("^OpFunctionEnd", "cannot stand here"),
        ("^OpTerminateRayKHR", "cannot stand here"),
        ("^end OpNop", "cannot stand here"),
        ("^OpExtInst 1", "names an instruction set"),
        ("^f32 %y = OpNop", "must be void"),
        ("^f32 %y = OpFNegate", "is missing"),
        ("^f32 %y = OpFNegate 1", "must be IdRef"),
        ("^f32 %y = OpFNegate f32 %b", "argument 0 must be f32"),
        ("^f32 %y = OpFNegate const f32 1.0", "as arguments"),
    ]);
}
