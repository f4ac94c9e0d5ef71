//! Finds a calendar date in text, as machines or people write it.

use std::borrow::Cow;

use jiff::civil::{Date, DateTime};

/// How a page's language orders `03/04/2020`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
    Unknown,
}

impl Order {
    pub fn of_language(language: Option<&str>) -> Self {
        match language.map(str::to_ascii_lowercase).as_deref() {
            Some("en-us") => Self::MonthFirst,
            None | Some("en") => Self::Unknown,
            Some(_) => Self::DayFirst,
        }
    }
}

/// Month names in English, German, French, Spanish, Portuguese, Italian, Dutch, Swedish, Polish,
/// Turkish and Russian, in the form that they take in a date.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero janeiro gennaio januari stycznia ocak января",
    "february februar février febrero fevereiro febbraio februari lutego şubat февраля",
    "march märz maerz mrz mars marzo março maart marca mart марта",
    "april avril abril aprile kwietnia nisan апреля",
    "may mai mayo maio maggio mei maj maja mayıs мая",
    "june juni juin junio junho giugno czerwca haziran июня",
    "july juli juillet julio julho luglio lipca temmuz июля",
    "august août agosto augustus augusti sierpnia ağustos августа",
    "september septembre septiembre setembro settembre września eylül сентября",
    "october oktober octobre octubre outubro ottobre października ekim октября",
    "november novembre noviembre novembro listopada kasım ноября",
    "december dezember décembre diciembre dezembro dicembre grudnia aralık декабря",
];

/// The Thai months in full and in short. The dots would otherwise cut the short ones in two.
#[rustfmt::skip]
const THAI_MONTHS: [[&str; 2]; 12] = [
    ["มกราคม", "ม.ค."], ["กุมภาพันธ์", "ก.พ."], ["มีนาคม", "มี.ค."], ["เมษายน", "เม.ย."],
    ["พฤษภาคม", "พ.ค."], ["มิถุนายน", "มิ.ย."], ["กรกฎาคม", "ก.ค."], ["สิงหาคม", "ส.ค."],
    ["กันยายน", "ก.ย."], ["ตุลาคม", "ต.ค."], ["พฤศจิกายน", "พ.ย."], ["ธันวาคม", "ธ.ค."],
];

/// By how much the Buddhist years of Thai pages are ahead.
const BUDDHIST_ERA: i16 = 543;
/// The Japanese eras, each with the year before its first.
const ERAS: [(&str, i16); 2] = [("平成", 1988), ("令和", 2018)];

/// Words that may stand between the parts of a date: "1st of May", "1 de mayo de 2020".
const FILLERS: &[&str] = &["st", "nd", "rd", "th", "er", "º", "of", "de", "del"];

/// Outside these years a number is not the year of a page, but a placeholder or something else.
const YEARS: std::ops::RangeInclusive<i16> = 1971..=2099;

/// A run of digits or of letters, and the text between it and the run before.
#[derive(Clone, Copy, Default)]
struct Part<'a> {
    gap: &'a str,
    text: &'a str,
}

/// The first full date in `text`. One that can be read in two ways is passed over.
pub(super) fn find(text: &str, order: Order) -> Option<Date> {
    let mut window = [Part::default(); 3];
    parts(&latin(text)).find_map(|part| {
        window = [window[1], window[2], part];
        read(window, order)
    })
}

/// The date in a short line, or at the start of a paragraph. One within a sentence is the date of
/// something else.
pub(super) fn in_byline(line: &str, order: Order) -> Option<Date> {
    let line = &*latin(line);
    let is_sentence = line.len() > 120 || (line.ends_with(['.', '。']) && line.len() > 35);
    if !is_sentence {
        return find(line, order);
    }
    let mut parts = parts(line);
    read([parts.next()?, parts.next()?, parts.next()?], order)
}

/// A date in a value meant for machines, which may also be packed as `20200403`.
pub(super) fn parse(value: &str, order: Order) -> Option<Date> {
    find(value, order).or_else(|| valid(value.get(..8)?.parse().ok()?))
}

/// The day before or after a time in UTC, if it is that day in much of the world.
pub(super) fn day_elsewhere(value: &str) -> Option<Date> {
    let is_utc = ["Z", "+00:00", "+0000"].iter().any(|zone| value.ends_with(zone));
    let time = value.trim_end_matches('Z').parse::<DateTime>().ok().filter(|_| is_utc)?;
    match time.hour() {
        ..8 => time.date().yesterday().ok(),
        15.. => time.date().tomorrow().ok(),
        _ => None,
    }
}

/// The text with full-width digits and Thai months as ASCII.
fn latin(text: &str) -> Cow<'_, str> {
    if !text.contains(|c| matches!(c, 'ก'..='ฮ' | '０'..='９')) {
        return text.into();
    }
    let narrow = |c| {
        if matches!(c, '．'..='９') { char::from_u32(u32::from(c) - 0xfee0) } else { Some(c) }
    };
    let mut text = text.chars().filter_map(narrow).collect::<String>().replace("พ.ศ.", "");
    for (thai, names) in THAI_MONTHS.iter().zip(MONTHS) {
        text = thai.iter().fold(text, |text, name| text.replace(name, &names[..3]));
    }
    text.into()
}

fn parts(mut rest: &str) -> impl Iterator<Item = Part<'_>> {
    // The marks for year, month and day in Chinese, Japanese and Korean act as separators.
    let is_letter = |c: char| c.is_alphabetic() && c < '\u{2e80}';
    std::iter::from_fn(move || {
        let (gap, run) = rest.split_at(rest.find(|c: char| c.is_ascii_digit() || is_letter(c))?);
        let end = match run.starts_with(is_letter) {
            true => run.find(|c| !is_letter(c)),
            false => run.find(|c: char| !c.is_ascii_digit()),
        };
        let (text, after) = run.split_at(end.unwrap_or(run.len()));
        rest = after;
        Some(Part { gap: gap.trim(), text })
    })
    .filter(|part| !FILLERS.contains(&part.text))
}

fn read([a, b, c]: [Part; 3], order: Order) -> Option<Date> {
    let small = |part: Part| part.text.parse::<i8>().ok().filter(|_| part.text.len() <= 2);
    let year = |part: Part| {
        let year = part.text.parse::<i16>().ok().filter(|_| part.text.len() == 4)?;
        Some(if year > 2500 { year - BUDDHIST_ERA } else { year })
    };
    let separator = (b.gap == c.gap).then_some(b.gap).filter(|gap| matches!(*gap, "-" | "." | "/"));
    let (year, month, day) = match (small(a), small(b), small(c)) {
        (None, Some(month), Some(day)) if separator.is_some() || matches!(b.gap, "年" | "년") => {
            (year(a)?, month, day)
        }
        (Some(year), Some(month), Some(day)) if b.gap == "年" => {
            let (_, start) = ERAS.iter().find(|(era, _)| a.gap.ends_with(era))?;
            (start + i16::from(year), month, day)
        }
        (Some(first), Some(second), short_year) => {
            // With a short year only `03.04.20` is safe: `3.4.20` is as likely a version number.
            let padded = [a, b, c].iter().all(|part| part.text.len() == 2) && b.gap == ".";
            let year = year(c).or(short_year.filter(|_| padded).map(|y| 2000 + i16::from(y)))?;
            let day_first = separator? == "." || first > 12 || first == second;
            match order {
                _ if second > 12 => (year, first, second),
                _ if day_first => (year, second, first),
                Order::DayFirst => (year, second, first),
                Order::MonthFirst => (year, first, second),
                Order::Unknown => return None,
            }
        }
        (Some(day), None, None) => (year(c)?, month(b.text)?, day),
        (None, Some(day), None) => (year(c)?, month(a.text)?, day),
        _ => return None,
    };
    valid(Date::new(year, month, day).ok()?)
}

fn valid(date: Date) -> Option<Date> {
    YEARS.contains(&date.year()).then_some(date)
}

/// The month that `word` names, in full or cut to three letters or more.
fn month(word: &str) -> Option<i8> {
    let word = Some(word.to_lowercase()).filter(|word| word.chars().count() >= 3)?;
    let is_named = |names: &str| names.split(' ').any(|name| name.starts_with(&word));
    (1..).zip(MONTHS).find_map(|(number, names)| is_named(names).then_some(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_dates_as_they_are_written() {
        for text in [
            "2020-04-03T23:30:00-08:00",
            "Fri, 03 Apr 2020 10:00:00 GMT",
            "Posted on April 3rd, 2020 by Ann",
            "Stand: 3. 4. 2020, 10:15 Uhr",
            "10:15 03.04.20",
            "le 3 avril 2020",
            "3 de abril de 2020",
            "3 апреля 2020 г.",
            "发布于2020年4月3日",
            "https://example.org/2020/04/03/post",
            "20200403",
            "２０２０年４月３日",
            "令和2年4月3日",
            "3 เม.ย. 2563 10:15 น.",
            "วันศุกร์ที่ 3 เมษายน พ.ศ. 2563",
        ] {
            assert_eq!(parse(text, Order::Unknown), Some(Date::constant(2020, 4, 3)), "{text}");
        }
    }

    #[test]
    fn slashes_follow_the_language() {
        let read = |text, language| find(text, Order::of_language(language)).map(|d| d.to_string());
        assert_eq!(read("03/04/2020", Some("fr")).unwrap(), "2020-04-03");
        assert_eq!(read("03/04/2020", Some("en-US")).unwrap(), "2020-03-04");
        assert_eq!(read("03/04/2020", Some("en")), None);
        assert_eq!(read("23/04/2020", None).unwrap(), "2020-04-23");
    }

    #[test]
    fn other_numbers_are_no_dates() {
        for text in ["© 2020", "April 2020", "v1.2.10", "31.02.2020", "0001-01-01", "10:15:20", ""]
        {
            assert_eq!(parse(text, Order::DayFirst), None, "{text}");
        }
    }
}
