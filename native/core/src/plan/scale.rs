//! Keys as numbers, so that the distance between two can be measured and stepped.
//!
//! Each position of a key is a digit in a radix of its own: the characters that one page suggests
//! can stand there. Counters, hex and words then all come out about evenly spaced.

use std::collections::BTreeSet;

use super::span::common_prefix;

/// Positions that count, beyond those that a page's keys share.
const FINE_POSITIONS: usize = 3;

/// Positions further from those than this would overflow a float.
const MOST_POSITIONS: usize = 128;

pub(super) struct Scale {
    /// What lies before the first position.
    stem: String,
    /// For each position, its characters in order.
    alphabets: Vec<Vec<char>>,
}

impl Scale {
    /// A scale for keys that start with `prefix`, from some `keys` of a page that led to `next`.
    pub fn new(keys: &[String], next: &str, prefix: &str) -> Self {
        let shared: Vec<char> = common_prefix(&keys[0], next).chars().collect();
        let start = common_prefix(&keys[0], prefix).chars().count();
        let start = start.min(shared.len()).max(shared.len().saturating_sub(MOST_POSITIONS));
        let rows: Vec<Vec<char>> = keys
            .iter()
            .map(String::as_str)
            .chain([next])
            .map(|key| key.chars().collect())
            .collect();
        let column =
            |at: usize| rows.iter().filter_map(|row| row.get(at).copied()).collect::<Vec<_>>();

        // Where letters and digits mix, keys are a code such as hex, whose every place is alike.
        let fine = column(shared.len() + 1);
        let is_code =
            is_common(&fine, char::is_ascii_digit) && is_common(&fine, char::is_ascii_alphabetic);
        let code: BTreeSet<char> =
            fine.into_iter().chain(column(shared.len() + 2)).filter(|_| is_code).collect();
        let foreign: BTreeSet<char> =
            rows.iter().flatten().copied().filter(|c| !c.is_ascii()).collect();

        let alphabet = |at: usize| {
            let seen = column(at);
            let mut all =
                BTreeSet::from_iter(seen.iter().copied().filter(|c| !c.is_ascii_alphanumeric()));
            if is_code && seen.iter().all(|c| code.contains(c)) {
                return Vec::from_iter(code.iter().copied());
            }
            if at > start && is_inside_word(&shared[at.min(shared.len())..]) {
                return vec![shared[at]];
            }
            for class in ['0'..='9', 'A'..='Z', 'a'..='z'] {
                if is_common(&seen, |c| class.contains(c)) {
                    all.extend(class);
                }
            }
            if is_common(&seen, |c| !c.is_ascii()) {
                all.extend(&foreign);
            }
            Vec::from_iter(all)
        };
        let alphabets = (start..shared.len() + FINE_POSITIONS).map(alphabet);
        Self {
            stem: shared[..start].iter().collect(),
            alphabets: alphabets.take_while(|a| !a.is_empty()).collect(),
        }
    }

    /// How far `to` lies beyond `from`, in steps of the last position. `None` is the end of all
    /// keys.
    pub fn distance(&self, from: &str, to: Option<&str>) -> f64 {
        let pairs = self.digits(Some(from)).into_iter().zip(self.digits(to));
        let radixes = self.alphabets.iter().map(|alphabet| alphabet.len() as f64);
        pairs.zip(radixes).fold(0.0, |sum, ((from, to), radix)| sum * radix + (to - from))
    }

    /// A short text about `distance` beyond `from`.
    pub fn advance(&self, from: &str, distance: f64) -> Option<String> {
        let mut digits = self.digits(Some(from));
        let (mut carry, mut kept) = (distance, digits.len());
        for (at, alphabet) in self.alphabets.iter().enumerate().rev() {
            let radix = alphabet.len() as f64;
            // A position that is a thousandth of the step is noise.
            kept = if carry > 1000.0 * radix { at } else { kept };
            let sum = (digits[at] + carry).floor();
            (digits[at], carry) = (sum % radix, (sum / radix).floor());
        }
        let chars =
            self.alphabets.iter().zip(digits).take(kept).map(|(all, digit)| all[digit as usize]);
        (carry == 0.0).then(|| self.stem.chars().chain(chars).collect())
    }

    /// A character that is not in its alphabet stands just before the next that is.
    fn digits(&self, key: Option<&str>) -> Vec<f64> {
        let mut digits = vec![0.0; self.alphabets.len()];
        let rest = key.and_then(|key| key.strip_prefix(&self.stem));
        // With no key, or one beyond the stem, the first digit overflows.
        let chars = rest.unwrap_or("\u{10FFFF}").chars();
        for ((digit, alphabet), c) in digits.iter_mut().zip(&self.alphabets).zip(chars) {
            let found = alphabet.binary_search(&c);
            *digit = found.unwrap_or_else(|next| next) as f64;
            if found.is_err() {
                break;
            }
        }
        digits
    }
}

/// Whether the rest of what a page shares starts with a letter that is far from where keys differ.
/// Such letters spell a site or a stem, and a key with one of them changed is not likely to exist.
fn is_inside_word(shared: &[char]) -> bool {
    let letters = shared.iter().take_while(|c| c.is_ascii_alphabetic()).count();
    letters > 0 && (letters < shared.len() || letters > 2)
}

fn is_common(chars: &[char], kind: impl Fn(&char) -> bool) -> bool {
    chars.iter().filter(|c| kind(c)).count() * 8 > chars.len()
}
