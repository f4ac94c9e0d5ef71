//! A page has one doctype, so html5ever's tokenizer reads it.

use std::cell::RefCell;

use html5ever::tokenizer::{BufferQueue, Doctype, Token, TokenSink, TokenSinkResult, Tokenizer};

struct Capture(RefCell<Doctype>);

impl TokenSink for Capture {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        if let Token::DoctypeToken(doctype) = token {
            self.0.replace(doctype);
        }
        TokenSinkResult::Continue
    }
}

/// The name and identifiers in `<!DOCTYPE ...>`.
pub fn parse_doctype(declaration: &str) -> Doctype {
    let input = BufferQueue::default();
    input.push_back(declaration.into());
    let tokenizer = Tokenizer::new(Capture(RefCell::default()), Default::default());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.into_inner()
}
