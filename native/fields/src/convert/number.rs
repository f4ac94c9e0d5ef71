//! Numbers as pages print them: with signs, currencies and grouped digits.

use std::borrow::Cow;
use std::fmt::Write;
use std::str::FromStr;

use super::{Reason, trim};

const NOT_A_NUMBER: Reason = r#"it is not just a number; pick the number out with "regex""#;
const BAD_GROUPS: Reason =
    r#"its digits are not grouped in threes; pick one number out with "regex""#;
const NEEDS_COMMA: Reason = r#"if its comma is the decimal mark, add "decimalMark": ",""#;
const NEEDS_POINT: Reason = r#"if its point is the decimal mark, remove "decimalMark": ",""#;
const MAYBE_GROUPED: Reason = r#"its last three digits may be a fraction or a group; for a group change "decimalMark", for a fraction use a decimal with three places"#;
const FRACTION: Reason = "it has a fraction, and nothing is rounded; use double or decimal(p,s)";
const EXCESS_DIGITS: Reason = r#"it has more decimal places than the type, and nothing is rounded; raise the scale, or check "decimalMark""#;
const OVERFLOW: Reason = "it is out of the type's range; use a wider type";

/// Currencies that are written in letters. Any other word beside a number may be a unit or a
/// multiplier ("5 Mio"), and dropping it would change the value.
const CURRENCY_WORDS: &[&str] = &[
    "Fr", "Ft", "Kč", "kr", "Kr", "lei", "RM", "Rp", "Rs", "TL", "zł", "грн", "лв", "руб", "đ",
    "円", "元", "원", "Euro", "euro", "euros", "KSh", "R", "S/", "Tk", "р",
];
const CURRENCY_CODES: &[&str] = &[
    "AED", "ARS", "AUD", "BAM", "BDT", "BGN", "BHD", "BOB", "BRL", "BYN", "CAD", "CHF", "CLP",
    "CNY", "COP", "CRC", "CZK", "DKK", "DOP", "DZD", "EGP", "ETB", "EUR", "GBP", "GEL", "GHS",
    "GTQ", "HKD", "HUF", "IDR", "ILS", "INR", "IQD", "ISK", "JMD", "JOD", "JPY", "KES", "KRW",
    "KWD", "KZT", "LBP", "LKR", "MAD", "MDL", "MKD", "MOP", "MXN", "MYR", "NGN", "NOK", "NPR",
    "NZD", "OMR", "PEN", "PHP", "PKR", "PLN", "PYG", "QAR", "RMB", "RON", "RSD", "RUB", "SAR",
    "SEK", "SGD", "THB", "TND", "TRY", "TWD", "TZS", "UAH", "UGX", "USD", "UYU", "UZS", "VND",
    "XAF", "XOF", "ZAR",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DecimalMark {
    #[default]
    Point,
    Comma,
}

impl DecimalMark {
    /// The decimal mark, and the mark that then groups digits.
    pub fn marks(self) -> (char, char) {
        match self {
            DecimalMark::Point => ('.', ','),
            DecimalMark::Comma => (',', '.'),
        }
    }
}

/// An exact number: `digits` times ten to the `exponent`.
pub struct Number<'a> {
    negative: bool,
    digits: &'a mut String,
    exponent: i64,
    has_currency: bool,
    /// Whether the other convention would read the fraction as a group, as in `1.000`.
    maybe_grouped: bool,
}

impl<'a> Number<'a> {
    pub fn parse(text: &str, mark: DecimalMark, digits: &'a mut String) -> Result<Self, Reason> {
        let (point, group) = mark.marks();
        let text = &*narrowed(text);
        let first = text.find(|c: char| c.is_ascii_digit()).ok_or(NOT_A_NUMBER)?;
        let end = text.rfind(|c: char| c.is_ascii_digit()).unwrap_or(first) + 1;
        // The point of ".5" belongs to the number, and that of "Rs.5" to the currency.
        let bare_fraction = text[..first]
            .strip_suffix(point)
            .is_some_and(|rest| !rest.ends_with(char::is_alphabetic));
        let start = first - usize::from(bare_fraction);
        let (negative, before) = split_sign(trim(&text[..start]));
        let after = &text[end..];
        // A whole price may end in a mark and a dash: "12,-", Sweden's "12:-", India's "12/-".
        let ending = after
            .strip_prefix(point)
            .or_else(|| after.strip_prefix(":-"))
            .or_else(|| after.strip_prefix("/-"));
        let after = trim(ending.map_or(after, |rest| rest.trim_start_matches(['-', '–'])));
        let has_currency = !before.is_empty() || !after.is_empty();
        if ![before, after].iter().all(|side| side.is_empty() || is_currency(side)) {
            return Err(NOT_A_NUMBER);
        }

        let (mantissa, power) = match text[start..end].split_once(['e', 'E']) {
            Some((mantissa, power)) => (mantissa, power.parse::<i32>().map_err(|_| NOT_A_NUMBER)?),
            None => (&text[start..end], 0),
        };
        let Some((whole, fraction)) = split_mantissa(mantissa, point, group) else {
            return Err(match (split_mantissa(mantissa, group, point), mark) {
                (Some(_), DecimalMark::Point) => NEEDS_COMMA,
                (Some(_), DecimalMark::Comma) => NEEDS_POINT,
                _ if mantissa.chars().all(|c| c.is_ascii_digit() || c == group) => BAD_GROUPS,
                _ => NOT_A_NUMBER,
            });
        };
        digits.clear();
        digits.extend(whole.chars().filter(char::is_ascii_digit));
        digits.push_str(fraction);
        let exponent = i64::from(power) - fraction.len() as i64;
        let maybe_grouped =
            fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        Ok(Number { negative, digits, exponent, has_currency, maybe_grouped })
    }

    pub fn integer<T: TryFrom<i128>>(self) -> Result<T, Reason> {
        if self.maybe_grouped && self.exponent == -3 {
            return Err(MAYBE_GROUPED);
        }
        self.scaled(0, FRACTION)?.try_into().map_err(|_| OVERFLOW)
    }

    pub fn decimal(self, precision: u8, scale: u8) -> Result<i128, Reason> {
        let value = self.scaled(scale, EXCESS_DIGITS)?;
        // "€1.500" would fit two places, but prices are not written so.
        if self.maybe_grouped && self.has_currency && scale < 3 {
            return Err(MAYBE_GROUPED);
        }
        if value.abs() < 10_i128.pow(precision.into()) { Ok(value) } else { Err(OVERFLOW) }
    }

    /// The nearest value of a floating-point type.
    pub fn float<T: FromStr + Copy + Into<f64> + std::ops::Neg<Output = T>>(
        self,
    ) -> Result<T, Reason> {
        let is_zero = self.digits.bytes().all(|digit| digit == b'0');
        write!(self.digits, "e{}", self.exponent).map_err(|_| NOT_A_NUMBER)?;
        let value: T = self.digits.parse().map_err(|_| NOT_A_NUMBER)?;
        let size: f64 = value.into();
        if size.is_infinite() || (size == 0.0 && !is_zero) {
            return Err(OVERFLOW);
        }
        Ok(if self.negative { -value } else { value })
    }

    /// The number times ten to the `scale`, which must leave it whole.
    fn scaled(&self, scale: u8, inexact: Reason) -> Result<i128, Reason> {
        let significant = self.digits.trim_end_matches('0');
        if significant.is_empty() {
            return Ok(0);
        }
        let zeros =
            (self.digits.len() - significant.len()) as i64 + self.exponent + i64::from(scale);
        if zeros < 0 {
            return Err(inexact);
        }
        let size = || {
            significant
                .parse::<i128>()
                .ok()?
                .checked_mul(10_i128.checked_pow(zeros.try_into().ok()?)?)
        };
        size().map(|size| if self.negative { -size } else { size }).ok_or(OVERFLOW)
    }
}

/// The text with ASCII in place of the full-width digits and marks of East Asian pages.
fn narrowed(text: &str) -> Cow<'_, str> {
    let narrow =
        |c: char| matches!(c, '！'..='～').then(|| char::from((u32::from(c) - 0xfee0) as u8));
    if text.chars().any(|c| narrow(c).is_some()) {
        text.chars().map(|c| narrow(c).unwrap_or(c)).collect()
    } else {
        text.into()
    }
}

/// Takes a sign from either side of a leading currency: `-$5` and `$-5`.
fn split_sign(before: &str) -> (bool, &str) {
    let without = |signs: &[char]| {
        before.strip_prefix(signs).or_else(|| before.strip_suffix(signs)).map(trim)
    };
    match without(&['-', '−']) {
        Some(rest) => (true, rest),
        None => (false, without(&['+']).unwrap_or(before)),
    }
}

/// A currency sign, perhaps with a country's letters (`US$`, `$ CA`), or a currency's word.
fn is_currency(text: &str) -> bool {
    // Unicode's currency symbols, less the cent signs: "50¢" is not 50 of anything else on a page.
    let is_sign = |c| matches!(c, '$' | '£'..='¥' | '֏' | '؋' | '৳' | '฿' | '៛' | '₠'..='\u{20cf}' | '﷼' | '￡' | '￥' | '￦');
    // Other letters may be a multiplier: "5 M€", "5 MLN €".
    let is_country = |letters: &str| {
        CURRENCY_CODES.contains(&letters)
            || (letters.len() <= 2
                && letters.bytes().all(|c| c.is_ascii_uppercase())
                && !matches!(
                    letters,
                    "K" | "M" | "B" | "G" | "T" | "MM" | "MN" | "MD" | "BN" | "CR"
                ))
    };
    let word = text.strip_suffix('.').unwrap_or(text);
    let letters = text.strip_suffix(is_sign).or_else(|| text.strip_prefix(is_sign));
    letters.is_some_and(|letters| is_country(letters.trim()))
        || CURRENCY_WORDS.contains(&word)
        || CURRENCY_CODES.contains(&word)
}

/// The whole part and the fraction, if both are well formed in this convention.
fn split_mantissa(mantissa: &str, point: char, group: char) -> Option<(&str, &str)> {
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    (all_digits(fraction) && is_well_grouped(whole, group)).then_some((whole, fraction))
}

/// Plain digits, groups of three, or India's groups of two before a last one of three.
fn is_well_grouped(whole: &str, group: char) -> bool {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else { return true };
    let in_groups_of = |size: usize| {
        let mut groups = whole.split(separator);
        groups
            .next()
            .is_some_and(|first| (1..=size).contains(&first.len()) && !first.starts_with('0'))
            && groups.next_back().is_some_and(|last| last.len() == 3)
            && groups.all(|middle| middle.len() == size)
    };
    (separator == group
        || matches!(separator, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’'))
        && whole.split(separator).all(all_digits)
        && (in_groups_of(3) || separator == ',' && in_groups_of(2))
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_digit())
}
