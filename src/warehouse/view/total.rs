//! The sum of a column: exact for integers and decimals, and with little noise for floats.

use std::fmt;

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Decimal256Type, DecimalType, Float64Type, Int64Type};
use arrow_buffer::i256;
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::DataType;

#[derive(Clone, Copy, Default)]
pub struct Total {
    /// The sum of integers or decimals, in units of 10 to the power of `-scale`.
    exact: i256,
    scale: i8,
    float: f64,
    /// The rounding error that `float` has accumulated, which is added back at the end.
    lost: f64,
    is_float: bool,
}

impl Total {
    pub fn add_all(&mut self, array: &ArrayRef) -> Result<()> {
        let cast = |kind| {
            cast_with_options(array, &kind, &CastOptions { safe: false, ..Default::default() })
        };
        match array.data_type() {
            DataType::Decimal128(_, scale) => {
                let numbers = array.as_primitive::<Decimal128Type>().iter().flatten();
                self.exact = numbers.fold(self.exact, |sum, number| sum + i256::from_i128(number));
                self.scale = *scale;
            }
            kind if kind.is_integer() => {
                let numbers = cast(DataType::Int64)?;
                let numbers = numbers.as_primitive::<Int64Type>().iter().flatten();
                self.exact += i256::from_i128(numbers.map(i128::from).sum());
            }
            kind => {
                let is_numeric = kind.is_floating();
                anyhow::ensure!(
                    is_numeric || array.null_count() == array.len(),
                    "these are no numbers"
                );
                if is_numeric {
                    for number in
                        cast(DataType::Float64)?.as_primitive::<Float64Type>().iter().flatten()
                    {
                        self.add(number);
                    }
                }
            }
        }
        Ok(())
    }

    /// Neumaier's summation, so that the result hardly depends on the order of the rows.
    pub fn add(&mut self, number: f64) {
        let sum = self.float + number;
        let (large, small) = if self.float.abs() >= number.abs() {
            (self.float, number)
        } else {
            (number, self.float)
        };
        self.lost += if sum.is_finite() { (large - sum) + small } else { 0.0 };
        (self.float, self.is_float) = (sum, true);
    }

    pub fn number(&self) -> f64 {
        if self.is_float {
            self.float + self.lost
        } else {
            self.to_string().parse().unwrap_or(f64::NAN)
        }
    }

    /// Whether the total is the number that `text` spells. For an exact total, `text` must have every
    /// digit, or be rounded to exactly six decimals.
    pub fn is(&self, text: &str) -> bool {
        let has_six = text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 6);
        trimmed(text) == self.to_string()
            || ((self.is_float || has_six) && text.parse().is_ok_and(|number| self.is_near(number)))
    }

    /// Whether the total equals `number` to six decimals or, for a sum of floats, to a float's precision.
    pub fn is_near(&self, number: f64) -> bool {
        let own = self.number();
        // From 1e9 on, a float cannot be trusted to six decimals, and could hide an error in an exact sum.
        ((self.is_float || number.abs() < 1e9) && rounded(number) == rounded(own))
            || (self.is_float
                && own.is_finite()
                && (number - own).abs() <= own.abs() * 2.0 * f64::EPSILON)
    }
}

impl fmt::Display for Total {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.is_float {
            true => out.write_str(&rounded(self.number())),
            false => {
                out.write_str(trimmed(&Decimal256Type::format_decimal(self.exact, 76, self.scale)))
            }
        }
    }
}

/// A sum rounded to six decimals, which hides the noise that depends on the order of its terms.
pub fn rounded(sum: f64) -> String {
    match trimmed(&format!("{sum:.6}")) {
        "-0" => "0".into(),
        text => text.into(),
    }
}

fn trimmed(text: &str) -> &str {
    if text.contains('.') && !text.contains(['e', 'E']) {
        text.trim_end_matches('0').trim_end_matches('.')
    } else {
        text
    }
}
