//! Approximate comparison of numbers, for the rules `rounded` and `float-cmp`.

use std::ops::Range;

use crate::text::regex;

/// pytest-doctestplus' default tolerances.
const RELATIVE_ERROR: f64 = 1e-5;
const ABSOLUTE_ERROR: f64 = 1e-8;

/// How near a printed number must be to the page's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rounding {
    #[default]
    Exact,
    /// Two floats are close, as for doctest's `+FLOAT_CMP`.
    FloatCmp,
    /// The printed number rounds to the digits that the page shows.
    ToShownDigits,
}

/// The byte ranges of the numbers in `text`. Digits in a word, a file name, a date, `1.2.3` or
/// `007` do not count.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let word_or_number = regex!(concat!(
        r"[^\W0-9]\w*(?:\.[0-9]+)*|[0-9]+(?:\.[0-9]+){2,}|[0-9]{4}-[0-9]{2}-[0-9]{2}",
        r"|0[0-9]+|[0-9]+\.[0-9]+\.[^\W0-9]",
        r"|((?:\B-)?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)(\.*)"
    ));
    word_or_number.captures_iter(text).filter_map(|found| {
        let number = found.get(1)?.range();
        // numpy prints `[1. 2.]`, where the dot is part of the number. A dot that ends a sentence is not.
        let is_float = &found[2] == "."
            && !found[1].contains(['.', 'e', 'E'])
            && text[number.end + 1..]
                .trim_start_matches(' ')
                .starts_with(|c: char| c.is_ascii_digit() || "-,])".contains(c));
        Some(number.start..number.end + usize::from(is_float))
    })
}

impl Rounding {
    pub fn allows(self, page: &str, printed: &str) -> bool {
        let is_float = |number: &str| number.contains(['.', 'e', 'E']);
        match (self, page.parse::<f64>(), printed.parse::<f64>()) {
            _ if page == printed => true,
            (Self::FloatCmp, Ok(wanted), Ok(found)) if is_float(page) && is_float(printed) => {
                wanted.is_finite()
                    && (wanted - found).abs() <= ABSOLUTE_ERROR + RELATIVE_ERROR * wanted.abs()
            }
            (Self::ToShownDigits, ..) => rounds_to(page, printed) == Some(true),
            _ => false,
        }
    }
}

/// Whether the two numbers differ by at most half a unit of the page's last digit.
///
/// The arithmetic is on integers, because a float would lose the last digits of a long number.
fn rounds_to(page: &str, printed: &str) -> Option<bool> {
    let ((shown, shown_power), (found, found_power)) = (decimal(page)?, decimal(printed)?);
    let scale =
        |digits: i128, by: i32| digits.checked_mul(10_i128.checked_pow(by.try_into().ok()?)?);
    let extra_digits = shown_power.checked_sub(found_power)?;
    if extra_digits <= 0 {
        return Some(scale(found, extra_digits.checked_neg()?)? == shown);
    }
    // A number too small to scale, such as 1e-300, rounds to zero.
    let Some(unit) = scale(1, extra_digits) else { return Some(shown == 0) };
    Some(shown.checked_mul(unit)?.abs_diff(found) <= unit.unsigned_abs() / 2)
}

/// A number's digits as an integer, and the power of ten of its last digit: `1.25` gives `(125, -2)`.
fn decimal(number: &str) -> Option<(i128, i32)> {
    let (digits, power) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let power = power.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    Some((format!("{whole}{fraction}").parse().ok()?, power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_compared_to_the_digits_that_the_page_shows() {
        let cases = [
            ("3.33", "3.3333333333333335", "3.336"),
            ("0.67", "0.6666", "-0.6666"),
            ("3.330", "3.33", "3.331"),
            ("40", "40.4", "41"),
            ("1.2e3", "1234.5", "1290"),
            ("0.00", "1e-300", "0.006"),
            ("9007199254740992", "9007199254740992.0", "9007199254740993"),
        ];
        for (page, near, far) in cases {
            let allows = |printed| Rounding::ToShownDigits.allows(page, printed);
            assert!(allows(near) && !allows(far), "{page}");
        }
    }

    #[test]
    fn only_whole_numbers_are_found() {
        let text = "int64 007 a-1.14.csv 3.11.7 2024-01-02 [1. -2.5] 7-3 0.5s, or 4.";
        let numbers: Vec<&str> = find(text).map(|range| &text[range]).collect();
        assert_eq!(numbers, ["1.", "-2.5", "7", "3", "0.5", "4"]);
    }
}
