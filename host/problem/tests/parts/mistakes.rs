use hcpinn_testing::seeded;
use proptest::prelude::*;

use super::try_read;

/// Each case is a line or two to add, and some of what the error says.
fn assert_refused(base: &str, cases: &[(&str, &str)]) {
    for (added, words) in cases {
        let Err(error) = try_read(&format!("{base}\n{added}")) else { panic!("`{added}` is read") };
        let message = error.to_string();
        assert!(message.contains(words), "{added}\n{message}");
        assert!(message.contains("--> part.toml:") && message.contains("help: "), "{message}");
    }
}

#[test]
fn a_mistake_in_a_region_gets_its_line_and_its_fix() {
    let base = "equation = 'div(k*grad(u)) = 0'\ndomain = { x = [0, 1], y = [0, 1] }
        conditions.'x = 0' = 'u = 0'\nconditions.boundary = 'u_n = 0'
        regions.air = { void = true }\nregions.a = { inside = 'x < 0.4', k = 1 }";
    let b = "regions.b = { inside = 'y < 0.2 and x > 0.4', k = 2 }";
    let with_b = |line: &str| format!("{b}\n{line}");
    assert_refused(
        base,
        &[
            ("regions.b = { inside = ['x < 0.1', 'x > 0.2'], k = 1 }", "`b` is empty"),
            ("regions.b = { inside = 'x^2 + y^2 > 3', k = 1 }", "`b` is empty"),
            ("regions.b = { inside = 'x < 0.5', k = 1 }", "move `a` below `b`"),
            ("regions.b = { inside = 'y < 0.5' }", "`k` has no value in the region `b`"),
            ("regions.b = { insde = 'y < 0.5', k = 1 }", "did you mean `inside`"),
            ("regions.b = { inside = 'y < k', k = 1 }", "`k` differs between regions"),
            ("regions.b = { inside = 'y < 0.5', k = [1, 2] }", "a number or an expression"),
            ("regions.b = { inside = 'y < 0.5', void = true, k = 1 }", "a void has no value"),
            ("regions.b = { inside = 'y < sqrt(x - 0.3)', k = 1 }", "has no value at x ="),
            (
                "regions.b = { inside = 'y < 0.1', k = 1, repeat = { x = 1, count = 2 } }",
                "moves nothing",
            ),
            (
                "regions.b = { inside = 'y < 0.1', k = 1, repeat = { y = 0.2 } }",
                "a shift and a count",
            ),
            ("regions.b = { inside = 'x > 0.5', k = 1 }", "is free to float"),
            ("regions.x = { inside = 'x > 0.4', k = 1 }", "cannot name a region"),
            (
                "regions.far = { inside = 'x > 0.9', void = true }\nconditions.far = 'u = 1'",
                "nothing touches",
            ),
            ("conditions.a = 'u = 1'", "not a surface"),
            ("conditions.aire = 'u = 1'", "did you mean `air`"),
            ("conditions.'x = 1' = 'u = 1'", "not a face"),
            ("conditions.'y = 0, x > 0.6' = 'u = 1'", "is nowhere"),
            ("conditions.'a | air' = 'u_n = jump(u)'", "two solid regions"),
            ("conditions.'y = 0' = 'u_n = jump(u)'", "only on a contact"),
            ("outputs.m = 'mean(u, x > 2)'", "is nowhere"),
            ("outputs.m = 'maximum(u, 0)'", "`max(a, b)`"),
            ("outputs.m = 'mean(u, aa)'", "`aa` is not a region"),
            ("outputs.m = 'integral(jump(u), air)'", "only on a contact"),
            ("outputs.hottest = 'mean(u)'\naccuracy.hotest = 0.1", "did you mean `hottest`"),
            (&with_b("conditions.'a | b' = 'u_n = u'"), "how far an unknown jumps"),
            (&with_b("conditions.'a | b' = 'u_n = jump(k*u)'"), "`jump` takes an unknown"),
            (
                &with_b(
                    "regions.c = { inside = 'y < 0.2 and x > 0.8', k = 1 }\nconditions.'a | c' = 'u_n = jump(u)'",
                ),
                "`a` and `c` do not meet",
            ),
        ],
    );
    let no_void = base.replace("regions.air = { void = true }", "");
    assert_refused(&no_void, &[("", "`k` has no value outside the regions, as at x = 0.")]);
    let held =
        "regions.b = { inside = 'x > 0.5', k = 1 }\nconditions.'y = 0, x > 0.99' = 'u_n = -u'";
    assert!(try_read(&format!("{base}\n{held}")).is_ok());
}

#[test]
fn a_tensor_of_the_wrong_shape_is_refused() {
    let base = "unknowns = ['u', 'v']\nequation = 'div(s) = 0'\nparameters.s = 'sym(grad([u, v]))'
        domain = { x = [0, 1], y = [0, 1], inside = 'x^2 + y^2 < 1' }\nconditions.boundary = 'dot(s, n) = 0'";
    assert_refused(
        base,
        &[
            ("conditions.'x = 0' = '[u, v, 0] = 0'", "so 2 here and not 3"),
            ("conditions.'x = 0' = '[u, v] = 1'", "this needs a vector"),
            ("conditions.'x = 0' = 's = n'", "this needs a tensor"),
            ("conditions.'x = 0' = 's*n = 0'", "`dot(a, b)`"),
            ("conditions.'x = 0' = 's[x, z] = 0'", "choose from `x`, `y`"),
            ("conditions.'x = 0' = '[u, v = 0'", "never closed"),
            ("conditions.'x^2 + y^2 = 1' = 'dot([u, v], n) = 0'", "along no one axis"),
            ("outputs.o = 's'", "a tensor stands where a number is needed"),
            ("outputs.o = 'trace([u, v])'", "this needs a tensor"),
            ("outputs.o = 'inner(s, [u, v])'", "this needs a tensor"),
            ("outputs.o = 'grad(s)[x, x]'", "this needs a vector"),
            ("outputs.o = 'u^n'", "`n = 1.0`"),
        ],
    );
}

const WORDS: &str = r"(\[|\]|\(|\)|, |\||=|<|\*|-| and | or |not |x|y|u|n|a|b|air|0\.5|\[u, 1\]|identity|mean\(|maximum\(u, |jump\(|dot\(|grad\(|min\(){1,9}";

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_words_are_read_or_get_a_fix(words in WORDS, line in 0..3usize) {
        let lines = [
            format!("outputs.o = '{words}'"),
            format!("conditions.'{words}' = 'u = 0'"),
            format!("regions.c.inside = '{words}'"),
        ];
        let text = format!(
            "equation = 'laplacian(u) = u'\ndomain = {{ x = [0, 1], y = [0, 1] }}\nregions.a = {{}}
            regions.b.inside = 'x > 0.5'\nregions.air = {{ inside = 'y > 0.5', void = true }}\n{}",
            lines[line]
        );
        if let Err(error) = try_read(&text) {
            prop_assert!(error.to_string().contains("help: "), "{error}");
        }
    }
}
