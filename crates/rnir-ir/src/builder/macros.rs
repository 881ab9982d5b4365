//! Macros that let builder code read like a formula.

/// Lets calls of a [`Builder`](crate::Builder) be each other's arguments.
///
/// `b.fadd(b.fmul(x, y), z)` borrows `b` twice, which Rust refuses. This macro makes the inner
/// calls first, from left to right, as a `let` for each would. An inner call may be followed by a
/// swizzle, and may stand in an array or in [`args!`](crate::args). Any other argument, such as a
/// closure, is left as it is.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{Module, Stage, Type, nest};
///
/// Module::build_shader(Stage::FRAGMENT, "lambert", |b| {
///     let (normal, target) = (b.input("normal", Type::VEC3, 0), b.output("target", Type::VEC4, 0));
///     let shade = nest!(b.fmax(b.fdot(b.load(normal), b.vec([0.6, 0.8, 0.0])), 0.0));
///     nest!(b.store(target, b.concat(b.fmul(b.load(normal).swizzle("zyx"), shade), 1.0)));
/// });
/// ```
#[macro_export]
macro_rules! nest {
    ($b:ident . $method:ident ($($args:tt)*) $(. $then:ident ($($more:tt)*))*) => {
        $crate::nest!(@args (call $b $method) [] $($args)*) $(.$then($($more)*))*
    };

    // Each step takes one argument off the list. One that calls gets a variable of its own.
    (@args $end:tt [$($done:expr,)*]
        $b:ident $(. $method:ident ($($args:tt)*))+ $(, $($rest:tt)*)?) => {{
        let inner = $crate::nest!($b $(.$method($($args)*))+);
        $crate::nest!(@args $end [$($done,)* inner,] $($($rest)*)?)
    }};
    (@args $end:tt [$($done:expr,)*] [$($items:tt)*] $(, $($rest:tt)*)?) => {{
        let inner = $crate::nest!(@args (array) [] $($items)*);
        $crate::nest!(@args $end [$($done,)* inner,] $($($rest)*)?)
    }};
    (@args $end:tt [$($done:expr,)*] &[$($items:tt)*] $(, $($rest:tt)*)?) => {{
        let inner = $crate::nest!(@args (array) [] $($items)*);
        $crate::nest!(@args $end [$($done,)* &inner,] $($($rest)*)?)
    }};
    (@args $end:tt [$($done:expr,)*] $args:ident ! [$($items:tt)*] $(, $($rest:tt)*)?) => {{
        let inner = $crate::nest!(@args (list $args) [] $($items)*);
        $crate::nest!(@args $end [$($done,)* inner,] $($($rest)*)?)
    }};
    (@args (array) [] $item:expr; $count:expr) => { [$item; $count] };
    (@args $end:tt [$($done:expr,)*] $arg:expr $(, $($rest:tt)*)?) => {
        $crate::nest!(@args $end [$($done,)* $arg,] $($($rest)*)?)
    };

    (@args (call $b:ident $method:ident) [$($done:expr,)*]) => { $b.$method($($done),*) };
    (@args (array) [$($done:expr,)*]) => { [$($done),*] };
    (@args (list $args:ident) [$($done:expr,)*]) => { $args![$($done),*] };
}

/// An array of [`Arg`](crate::Arg)s from values, swizzles and literals, in any mix.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{Module, Stage, Type, args};
///
/// Module::build_shader(Stage::VERTEX, "lift", |b| {
///     let corner = b.input("corner", Type::VEC2, 0);
///     let corner = b.load(corner);
///     let position = b.vec(args![corner.y(), corner.x(), 0, 1]);
///     assert_eq!(b.ty(position), Type::VEC4);
/// });
/// ```
#[macro_export]
macro_rules! args {
    ($($arg:expr),* $(,)?) => { [$($crate::Arg::from($arg)),*] };
}
