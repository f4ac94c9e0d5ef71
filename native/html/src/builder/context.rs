//! When the standard's rules for a start tag come down to "add a child of the current element".
//!
//! A [`Context`] sums up the open elements as far as those rules care. It may err only on the side
//! of doubt, which sends the token to html5ever.

use crate::lexer::Content;
use crate::tag::Tag;
use crate::tree::Namespace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(u32);

// Exactly one of these is set. They stand for the standard's insertion modes.
const UNKNOWN: u32 = 1;
const HEAD: u32 = 1 << 1;
/// "In body", and so also in a cell or a caption.
const BODY: u32 = 1 << 2;
const TABLE: u32 = 1 << 3;
const SECTION: u32 = 1 << 4;
const ROW: u32 = 1 << 5;
const SVG: u32 = 1 << 6;
/// In an SVG element that may hold HTML.
const SVG_LABEL: u32 = 1 << 7;
const MODES: u32 = 0xff;
const TABLE_MODES: u32 = TABLE | SECTION | ROW;

// An element is open that some start tags would close or be dropped for.
const IN_P: u32 = 1 << 8;
const IN_A: u32 = 1 << 9;
const IN_LI: u32 = 1 << 10;
const IN_DEFINITION: u32 = 1 << 11;
const IN_BUTTON: u32 = 1 << 12;
const IN_SELECT: u32 = 1 << 13;
const IN_NOBR: u32 = 1 << 14;
const IN_FORM: u32 = 1 << 15;
const IN_TEMPLATE: u32 = 1 << 16;

// The current element itself is one that some start tags would close.
const AT_HEADING: u32 = 1 << 17;
const AT_OPTIONAL_END: u32 = 1 << 18;
const AT_OPTGROUP: u32 = 1 << 19;
const AT_ANY: u32 = AT_HEADING | AT_OPTIONAL_END | AT_OPTGROUP;

// The top bits count open formatting elements, from one. The standard forgets the first of four
// equal ones, which cannot happen while fewer than three are open.
const ONE_FORMATTING: u32 = 1 << 20;
const MUCH_FORMATTING: u32 = !(4 * ONE_FORMATTING - 1);

/// What the start tag of an HTML element needs and does.
#[derive(Clone, Copy)]
pub struct Rule {
    /// The contexts in which the tag may do more, or less, than add a child.
    doubts: u32,
    /// The context inside is that outside, masked by `keeps`, plus `adds`.
    keeps: u32,
    adds: u32,
    pub is_void: bool,
    pub content: Content,
}

impl Rule {
    #[inline(always)]
    pub fn of(tag: Tag) -> &'static Rule {
        static RULES: [Rule; 256] = {
            let mut rules = [Rule::new(Tag::None); 256];
            let mut i = 0;
            while i < Tag::ALL.len() {
                rules[i] = Rule::new(Tag::ALL[i]);
                i += 1;
            }
            rules
        };
        &RULES[tag as usize]
    }

    /// Whether the start tag closes an open paragraph.
    pub fn closes_paragraph(&self) -> bool {
        self.doubts & IN_P != 0
    }

    #[rustfmt::skip]
    const fn new(tag: Tag) -> Rule {
        use Tag::*;
        let modes = match tag {
            Base | Basefont | Bgsound | Link | Meta | Noframes | Title => HEAD | BODY,
            Script | Style => HEAD | BODY | TABLE_MODES,
            Caption | Tbody | Tfoot | Thead => TABLE,
            Tr => SECTION,
            Td | Th => ROW,
            Applet | Body | Col | Colgroup | Frame | Frameset | Head | Html | Image | Marquee | Math
            | Object | Plaintext | Svg | Template | Xmp => 0,
            _ => BODY,
        };
        let doubts = match tag {
            Address | Article | Aside | Blockquote | Center | Details | Dialog | Dir | Div | Dl
            | Fieldset | Figcaption | Figure | Footer | Header | Hgroup | Listing | Main | Menu
            | Nav | Ol | P | Pre | Search | Section | Summary | Table | Ul => IN_P,
            H1 | H2 | H3 | H4 | H5 | H6 => IN_P | AT_HEADING,
            Li => IN_P | IN_LI,
            Dd | Dt => IN_P | IN_DEFINITION,
            Form => IN_P | IN_FORM,
            Hr => IN_P | IN_SELECT,
            Input | Select => IN_SELECT,
            Button => IN_BUTTON,
            Option => AT_OPTIONAL_END,
            Optgroup | Rb | Rp | Rt | Rtc => AT_OPTIONAL_END | AT_OPTGROUP,
            A => IN_A,
            Nobr => IN_NOBR | MUCH_FORMATTING,
            _ if tag.is_formatting() => MUCH_FORMATTING,
            _ => 0,
        };
        let sets = match tag {
            Head => HEAD,
            Body | Caption | Td | Th => BODY | ONE_FORMATTING,
            Table => TABLE,
            Tbody | Tfoot | Thead => SECTION,
            Tr => ROW,
            Template => UNKNOWN | IN_TEMPLATE,
            P => IN_P | AT_OPTIONAL_END,
            Li => IN_LI | AT_OPTIONAL_END,
            Dd | Dt => IN_DEFINITION | AT_OPTIONAL_END,
            Option | Rb | Rp | Rt | Rtc => AT_OPTIONAL_END,
            Optgroup => AT_OPTGROUP,
            H1 | H2 | H3 | H4 | H5 | H6 => AT_HEADING,
            Button => IN_BUTTON,
            Select => IN_SELECT,
            Form => IN_FORM,
            A => IN_A,
            Nobr => IN_NOBR,
            _ => 0,
        };
        let keeps = match tag {
            _ if sets & MODES != 0 => IN_FORM,
            Applet | Button | Marquee | Object | Select => !(AT_ANY | IN_P | IN_LI | IN_DEFINITION),
            Dl | Menu | Nav | Ol | Section | Ul => !(AT_ANY | IN_LI | IN_DEFINITION),
            _ => !AT_ANY,
        };
        let counted = if doubts & MUCH_FORMATTING != 0 { ONE_FORMATTING } else { 0 };
        Rule {
            doubts: doubts | (MODES & !modes),
            keeps: keeps & !(sets & !ONE_FORMATTING),
            adds: sets + counted,
            is_void: tag.is_void(),
            content: Content::of(tag),
        }
    }
}

impl Context {
    pub const UNKNOWN: Context = Context(UNKNOWN);

    /// Whether the start tag only adds an HTML element to the current one.
    #[inline(always)]
    pub fn admits(self, rule: &Rule) -> bool {
        self.0 & rule.doubts == 0
    }

    /// As `admits`, for a formatting element with fewer than three open that equal it.
    pub fn admits_distinct(self, rule: &Rule) -> bool {
        self.0 & rule.doubts & !MUCH_FORMATTING == 0
    }

    /// Whether the start tag only adds an SVG element to the current one.
    #[rustfmt::skip]
    pub fn admits_svg(self, tag: Tag) -> bool {
        use Tag::*;
        match tag {
            Svg => self.0 & (BODY | SVG) != 0,
            B | Big | Blockquote | Body | Br | Center | Code | Dd | Div | Dl | Dt | Em | Embed
            | Font | H1 | H2 | H3 | H4 | H5 | H6 | Head | Hr | I | Img | Li | Listing | Menu | Meta
            | Nobr | Ol | P | Pre | Ruby | S | Small | Span | Strike | Strong | Sub | Sup | Table
            | Tt | U | Ul | Var => false,
            _ => self.0 & SVG != 0,
        }
    }

    /// Whether any text only joins the current element.
    #[inline(always)]
    pub fn admits_text(self) -> bool {
        self.0 & (BODY | SVG | SVG_LABEL) != 0
    }

    /// Whether a comment, or white space before a tag, only joins the current element.
    pub fn is_known(self) -> bool {
        self.0 & UNKNOWN == 0
    }

    pub fn is_body(self) -> bool {
        self.0 & BODY != 0
    }

    /// Whether the current element is a table, one of its sections or a row.
    pub fn is_table_frame(self) -> bool {
        self.0 & TABLE_MODES != 0
    }

    /// The same, while the standard's form pointer is set.
    pub fn with_form(self) -> Context {
        Context(self.0 | IN_FORM)
    }

    /// The context inside an HTML element that this one admits.
    #[inline(always)]
    pub fn enter(self, rule: &Rule) -> Context {
        Context((self.0 & rule.keeps) + rule.adds)
    }

    /// The context inside any element that is opened in this one.
    pub fn enter_any(self, tag: Tag, namespace: Namespace) -> Context {
        let rule = Rule::of(tag);
        match namespace {
            _ if self.0 & IN_TEMPLATE != 0 => self,
            Namespace::Html if self.is_body() || rule.adds & MODES != 0 => self.enter(rule),
            Namespace::Svg if self.0 & (BODY | SVG) != 0 => match tag {
                Tag::Desc | Tag::Foreignobject | Tag::Title => Context(SVG_LABEL),
                _ => Context(SVG),
            },
            _ => Context::UNKNOWN,
        }
    }
}
