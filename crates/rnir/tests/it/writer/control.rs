//! Regions as blocks.

use super::{refusal, shader, written};

/// A loop that counts `%n` and sums into `%sum`, whose result is stored.
fn counting(body: &str, continuing: &str) -> String {
    let body = format!(
        "%limit = iand %u.x, 7
         loop {{
             u32 %n = phi 0
             u32 %sum = phi 1
             {body}
         }} continue {{
             u32 %carried = phi
             {continuing}
         }}
         u32 %result = phi
         store_deref @uint, %result"
    );
    shader("", &body)
}

const TEST: &str = "%done = uge %n, %limit\nif %done {\nbreak %sum\n}\n";
const STEP: &str = "%next = iadd %n, 1\nrepeat %next, %carried";

#[test]
fn a_counted_loop_is_a_header_and_one_block() {
    let body = format!("{TEST}%more = imul %sum, 3\ncontinue %more");
    written(&counting(&body, STEP)).has(&[("OpLabel", 4), ("OpSelectionMerge", 0), ("OpPhi", 2)]);
}

#[test]
fn a_loop_that_tests_last_is_one_block() {
    let continuing = format!("%done = uge %n, %limit\nif %done {{\nbreak %carried\n}}\n{STEP}");
    written(&counting("%more = imul %sum, 3\ncontinue %more", &continuing)).has(&[("OpLabel", 3)]);
}

#[test]
fn a_block_inside_a_selection_is_no_continue_target() {
    let body = format!(
        "%small = ult %sum, 50
         if %small {{
             {TEST}
             %more = imul %sum, 3
             continue %more
         }} else {{
             store_deref @uint, %n
             return
         }}
         unreachable"
    );
    written(&counting(&body, STEP)).has(&[("OpSelectionMerge", 2)]);
}

#[test]
fn a_continue_region_that_only_breaks_still_has_a_back_edge() {
    let body = "%odd = ieq %limit, 1\nif %odd {\ncontinue 5\n}\ncontinue 6";
    written(&counting(body, "break %carried"));
    let two_breaks = "%big = ult 3, %limit\nif %big {\nbreak %limit\n}\nbreak %carried";
    written(&counting(body, two_breaks)).has(&[("OpSelect", 1)]);
}

#[test]
fn a_continue_region_that_is_never_reached_still_has_a_back_edge() {
    written(&counting("%twice = iadd %limit, %limit\nbreak %twice", STEP))
        .has(&[("OpLoopMerge", 1), ("OpIAdd", 1)]);
}

#[test]
fn every_path_gets_through_a_continue_region() {
    let continuing = "
        %never = ult 100, %n
        if %never {
            unreachable
        } else {
            %next = iadd %n, 1
            yield %next
        }
        u32 %counted = phi
        repeat %counted, %carried";
    written(&counting(&format!("{TEST}continue %n"), continuing)).has(&[("OpUnreachable", 0)]);
}

#[test]
fn a_hint_keeps_its_merge() {
    let body = format!("{}continue %n", TEST.replace("%done {", "%done (flatten) {"));
    written(&counting(&body, STEP)).has(&[("Flatten", 1)]);
}

#[test]
fn two_empty_arms_keep_their_values_apart() {
    let body = "
        %c = flt %a.x, %b.x
        if %c {
            yield 1, %u
        } else {
            yield 2, %u
        }
        u32 %differs = phi
        u32x4 %same = phi
        %sum = iadd %differs, %same.y
        store_deref @uint, %sum";
    written(&shader("", body)).has(&[("OpLabel", 3), ("OpPhi", 1)]);
}

#[test]
fn cases_that_only_break_need_no_block() {
    let body = "
        %selector = iand %u.x, 7
        switch %selector {
            case 1 {
                break_switch 10
            }
            case 2 {
                %twice = iadd %u.y, %u.y
                fallthrough %twice
            }
            case 3, 6 {
                u32 %fallen = phi 30
                break_switch %fallen
            }
            case 4 {
                break_switch 40
            }
            case 5, default {
                break_switch 10
            }
        }
        u32 %result = phi
        store_deref @uint, %result";
    written(&shader("", body)).has(&[("OpLabel", 5), ("OpPhi", 2)]);
}

#[test]
fn a_narrow_signed_selector_has_sign_extended_literals() {
    let body = "
        %bit = iand %u.x, 1
        %minus = ineg %bit
        i16 %narrow = i2i %minus
        store_deref @narrow, %narrow
        %selector = load_deref @narrow
        switch %selector {
            case 65535 {
                store_deref @uint, 1
            }
            case default {
                store_deref @uint, 2
            }
        }";
    written(&shader("var private i16 @narrow", body)).has(&[("-1", 1)]);
}

#[test]
fn a_choice_between_local_addresses_is_refused() {
    let body = "%c = flt %a.x, 0.0\n%either = select %c, @first, @second\nstore_deref %either, 1";
    let message = refusal(&shader("var private u32 @first\nvar private u32 @second", body));
    assert!(message.contains("in function `main`") && message.contains("addresses"), "{message}");
}
