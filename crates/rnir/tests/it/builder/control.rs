//! The cursor, constructs, phis and calls.

use rnir::{Builder, Cursor, Function, Location, Op, Step, Type, Value, Walk};

use super::{assert_panics, integer_of};

/// Adds a decimal digit to the number in a variable, which shows the order that code ran in.
fn append(b: &mut Builder, number: rnir::Var, digit: i32) -> Value {
    let old = b.load(number);
    let shifted = b.imul(old, 10);
    let new = b.iadd(shifted, digit);
    b.store(number, new)
}

fn digits(build: impl FnOnce(&mut Builder, rnir::Var)) -> i64 {
    integer_of(|b| {
        let (number, zero) = (b.local("number", Type::I32), b.imm(0));
        b.module_mut().variable_mut(number).initializer = Some(zero);
        build(b, number);
        b.load(number)
    })
}

#[test]
fn the_cursor_moves_past_each_instruction() {
    let order = digits(|b, number| {
        let (first, last) = (append(b, number, 1), append(b, number, 4));
        b.cursor = Cursor::After(first);
        append(b, number, 2);
        append(b, number, 3);
        b.cursor = Cursor::After(last);
    });
    assert_eq!(order, 1234);
}

#[test]
fn unset_location_fields_come_from_beside_the_cursor() {
    digits(|b, number| {
        let file = Some(b.module_mut().intern_name("blur.frag"));
        b.location = Location::new(file, 7, 3);
        let first = append(b, number, 1);
        (b.cursor, b.location) = (Cursor::Before(first), Location::new(None, 0, 9));
        let before = b.ineg(1);
        assert_eq!(b.module().location(b.location_id(before)), Location::new(file, 7, 9));
        b.cursor = Cursor::After(first);
    });
}

#[test]
fn building_at_the_top_moves_the_cursor_only_if_it_was_there() {
    let order = digits(|b, number| {
        b.at_top(|b| append(b, number, 2));
        append(b, number, 3);
        b.at_top(|b| append(b, number, 1));
        append(b, number, 4);
    });
    assert_eq!(order, 1234);
}

#[test]
fn push_and_pop_with_a_phi() {
    for (condition, expected) in [(true, 11), (false, 22)] {
        let picked = integer_of(|b| {
            let condition = b.imm(condition);
            b.push_if(condition);
            let then = b.iadd(10, 1);
            b.push_else(None);
            let otherwise = b.iadd(20, 2);
            b.pop_if(None);
            b.if_phi(then, otherwise)
        });
        assert_eq!(picked, expected);
    }
}

#[test]
fn an_enclosing_construct_can_be_named() {
    let order = digits(|b, number| {
        let repeat = b.push_loop();
        append(b, number, 1);
        let so_far = b.load(number);
        let is_long = b.ilt(100, so_far);
        b.push_if(is_long);
        b.break_loop();
        b.push_continue(repeat);
        append(b, number, 2);
        b.pop_loop(None);
        append(b, number, 3);
    });
    assert_eq!(order, 1213);
}

#[test]
fn a_counted_loop_goes_on_after_a_continue() {
    let order = digits(|b, number| {
        b.for_range(1, 5, |b, counter| {
            let is_skipped = b.ieq(counter, 2);
            b.if_then(is_skipped, Builder::continue_loop);
            let old = b.load(number);
            let shifted = b.imul(old, 10);
            let new = b.iadd(shifted, counter);
            b.store(number, new);
        });
    });
    assert_eq!(order, 134);
}

#[test]
fn a_loop_carries_values() {
    let fibonacci = integer_of(|b| {
        let start = [b.imm(0), b.imm(1)];
        let [_, last] = b.repeat_with(start, |b, [older, newer]| {
            let is_large = b.ilt(100, newer);
            b.break_if(is_large);
            [newer, b.iadd(older, newer)]
        });
        last
    });
    assert_eq!(fibonacci, 144);
}

#[test]
fn a_switch_gives_the_phi_of_its_cases() {
    for (selector, expected) in [(-1, 100), (3, 101), (4, 101), (5, -1)] {
        let picked = integer_of(|b| {
            let selector = b.imm(selector);
            b.switch(selector, &[&[u64::MAX], &[3, 4]], |b, case| {
                b.imm(case.map_or(-1, |case| 100 + case as i32))
            })
        });
        assert_eq!(picked, expected);
    }
}

#[test]
fn calls_and_early_returns() {
    let result = integer_of(|b| {
        let halve = b.module_mut().add_function(Function::new([Type::I32], Type::I32));
        let mut callee = b.module_mut().build(halve);
        let number = callee.param(0);
        let is_negative = callee.ilt(number, 0);
        callee.if_then(is_negative, |callee| callee.return_with(number));
        let half = callee.ishr(number, 1);
        callee.return_with(half);
        drop(callee);
        let [kept, halved] = [-6, 100].map(|number| {
            let number = b.imm(number);
            b.call(halve, &[number])
        });
        b.iadd(kept, halved)
    });
    assert_eq!(result, 44);
}

#[test]
fn misuse_says_what_was_expected() {
    assert_panics("expected a u32, found a u32x2", |b| {
        let condition = b.imm(true);
        b.if_else(condition, |b| b.imm(1), |b| b.vec([1, 2]))
    });
    assert_panics("innermost construct around the cursor to be that if", |b| {
        b.push_loop();
        b.pop_if(None);
    });
    assert_panics("expected the cursor to be in a loop", |b| b.break_loop());
    assert_panics("expected a bool", |b| {
        let number = b.imm(1);
        b.push_if(number)
    });
}

#[test]
fn a_walk_can_pass_over_a_region() {
    let text = "entry Vertex @main
        fn @main() {
            if true { %a = ineg 1 } else { %b = ineg 2 }
            %c = ineg 3
        }";
    let module = rnir::read(text.as_bytes()).unwrap();
    let code = module.code(module.entry_points[0].function).unwrap();
    let first_arm = code.regions(code.first(code.root()).unwrap())[0];
    let (mut walk, mut negated) = (Walk::new(code.root()), Vec::new());
    while let Some(step) = walk.step(&code) {
        match step {
            Step::Enter(region) if region == first_arm => walk.skip_rest(),
            Step::Instruction(inst) if matches!(code.op(inst), Op::Alu(..)) => {
                negated.extend(module.as_u32(code.arg(inst, 0)));
            }
            _ => {}
        }
    }
    assert_eq!(negated, [2, 3]);
}
