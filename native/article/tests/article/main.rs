//! Small pages of each kind, through the public API.

mod content;
mod metadata;

/// A paragraph of running text that `word` makes distinct.
fn prose(word: &str) -> String {
    format!(
        "The {word} was rebuilt over the winter, and the people who work there say that it has \
         never run as smoothly as it does now, whatever the weather brings."
    )
}

fn paragraphs(words: &[&str]) -> String {
    words.iter().map(|word| format!("<p>{}</p>", prose(word))).collect()
}
