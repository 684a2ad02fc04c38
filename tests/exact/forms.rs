//! The quick and long form of each statistical test.

use cibp::prelude::*;

/// Defines the tests `name::quick` and `name::long`, which call `check` with a factor on its effort and
/// a generator.
macro_rules! quick_and_long {
    ($name:ident, $check:expr) => {
        mod $name {
            use super::*;

            fn check(effort: usize) -> cibp::Result<()> {
                $check(effort, &mut crate::forms::generator(stringify!($name), effort))
            }

            #[test]
            fn quick() -> cibp::Result<()> {
                check(1)
            }

            #[test]
            #[ignore = "the long form"]
            fn long() -> cibp::Result<()> {
                check(10)
            }
        }
    };
}

/// A table of Geweke tests that must all pass, or all fail. A line is `name: chains, test, sampler;`.
macro_rules! geweke_tests {
    (passed == $expected:literal; $($name:ident: $chains:literal, $test:expr, $sampler:expr;)+) => {$(
        quick_and_long!($name, |effort: usize, rng: &mut StdRng| {
            let scores = $test.run(|| $sampler, effort * $chains, rng)?;
            println!("{}: {scores}", stringify!($name));
            assert!(if $expected { scores.passed() } else { scores.found_bias() });
            Ok(())
        });
    )+};
}

/// The seed follows from the test's name, so nobody chooses it and a new test shifts no other's.
pub fn generator(name: &str, effort: usize) -> StdRng {
    StdRng::seed_from_u64(
        name.bytes().fold(effort as u64, |seed, byte| seed.wrapping_mul(257) ^ u64::from(byte)),
    )
}
