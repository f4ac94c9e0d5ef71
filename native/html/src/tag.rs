//! The element names that the parser and its callers tell apart, as one byte.

macro_rules! tags {
    ($($tag:ident=$name:literal)*) => {
        /// An element's name, whatever its namespace.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Tag {
            /// The node is not an element.
            None,
            /// An element with a name that is not listed here.
            Other,
            $($tag),*
        }

        impl Tag {
            pub(crate) const ALL: &[Tag] = &[Tag::None, Tag::Other, $(Tag::$tag),*];

            /// The name in lower case; empty for `None` and `Other`.
            pub const fn name(self) -> &'static str {
                const NAMES: &[&str] = &["", "", $($name),*];
                NAMES[self as usize]
            }
        }
    };
}

tags! {
    A="a" Abbr="abbr" Address="address" Applet="applet" Area="area" Article="article"
    Aside="aside" Audio="audio" B="b" Base="base" Basefont="basefont" Bdi="bdi" Bdo="bdo"
    Bgsound="bgsound" Big="big" Blockquote="blockquote" Body="body" Br="br" Button="button"
    Canvas="canvas" Caption="caption" Center="center" Circle="circle" Cite="cite" Code="code"
    Col="col" Colgroup="colgroup" Data="data" Datalist="datalist" Dd="dd" Defs="defs" Del="del"
    Desc="desc" Details="details" Dfn="dfn" Dialog="dialog" Dir="dir" Div="div" Dl="dl" Dt="dt"
    Em="em" Embed="embed" Fieldset="fieldset" Figcaption="figcaption" Figure="figure"
    Font="font" Footer="footer" Foreignobject="foreignobject" Form="form" Frame="frame"
    Frameset="frameset" G="g" H1="h1" H2="h2" H3="h3" H4="h4" H5="h5" H6="h6" Head="head"
    Header="header" Hgroup="hgroup" Hr="hr" Html="html" I="i" Iframe="iframe" Image="image"
    Img="img" Input="input" Ins="ins" Kbd="kbd" Keygen="keygen" Label="label" Legend="legend"
    Li="li" Link="link" Listing="listing" Main="main" Map="map" Mark="mark" Marquee="marquee"
    Math="math" Menu="menu" Meta="meta" Meter="meter" Nav="nav" Nobr="nobr" Noembed="noembed"
    Noframes="noframes" Noscript="noscript" Object="object" Ol="ol" Optgroup="optgroup"
    Option="option" Output="output" P="p" Param="param" Path="path" Picture="picture"
    Plaintext="plaintext" Polygon="polygon" Pre="pre" Progress="progress" Q="q" Rb="rb"
    Rect="rect" Rp="rp" Rt="rt" Rtc="rtc" Ruby="ruby" S="s" Samp="samp" Script="script"
    Search="search" Section="section" Select="select" Slot="slot" Small="small" Source="source"
    Span="span" Strike="strike" Strong="strong" Style="style" Sub="sub" Summary="summary"
    Sup="sup" Svg="svg" Symbol="symbol" Table="table" Tbody="tbody" Td="td" Template="template"
    Textarea="textarea" Tfoot="tfoot" Th="th" Thead="thead" Time="time" Title="title" Tr="tr"
    Track="track" Tt="tt" U="u" Ul="ul" Use="use" Var="var" Video="video" Wbr="wbr" Xmp="xmp"
}

impl Tag {
    /// The tag of a name in any letter case.
    pub fn from_name(name: &str) -> Tag {
        Tag::from_bytes(name.as_bytes())
    }

    pub(crate) fn from_bytes(name: &[u8]) -> Tag {
        let is_named = |tag: &Tag| name.eq_ignore_ascii_case(tag.name().as_bytes());
        let tag = if name.len() <= 8 {
            let lower_case = word(name).to_le_bytes().map(|byte| byte.to_ascii_lowercase());
            Some(Tag::from_word(u64::from_le_bytes(lower_case))).filter(is_named)
        } else {
            [Tag::Blockquote, Tag::Figcaption, Tag::Foreignobject, Tag::Plaintext]
                .into_iter()
                .find(is_named)
        };
        tag.unwrap_or(Tag::Other)
    }

    /// The tag whose name, padded with zeros, is this little-endian word.
    #[inline(always)]
    pub(crate) fn from_word(word: u64) -> Tag {
        let tag = SLOTS[slot(word)];
        if WORDS[tag as usize] != word {
            // As a branch, this lets the caller go on before the comparison is done.
            std::hint::cold_path();
            return Tag::Other;
        }
        tag
    }

    /// The name and a `>` as a little-endian word, and the length of the name. If they do not fit,
    /// a word that is longer than that length allows.
    #[inline(always)]
    pub(crate) fn closing_word(self) -> (u64, usize) {
        static CLOSERS: [(u64, usize); 256] = {
            let mut words = [(u64::MAX, 0); 256];
            let mut i = 0;
            while i < Tag::ALL.len() {
                let name = Tag::ALL[i].name().as_bytes();
                if matches!(name.len(), 1..=7) {
                    words[i] = (word(name) | (b'>' as u64) << (8 * name.len()), name.len());
                }
                i += 1;
            }
            words
        };
        CLOSERS[self as usize]
    }

    /// Whether a browser sets the element apart from the text around it: blocks, list items, the
    /// parts of a table, options and line breaks.
    #[rustfmt::skip]
    pub const fn is_block(self) -> bool {
        use Tag::*;
        matches!(
            self,
            Address | Article | Aside | Blockquote | Body | Br | Caption | Center | Dd | Details
                | Dialog | Dir | Div | Dl | Dt | Fieldset | Figcaption | Figure | Footer | Form
                | H1 | H2 | H3 | H4 | H5 | H6 | Head | Header | Hgroup | Hr | Html | Legend | Li
                | Listing | Main | Menu | Nav | Ol | Optgroup | Option | P | Plaintext | Pre
                | Search | Section | Summary | Table | Tbody | Td | Tfoot | Th | Thead | Title
                | Tr | Ul | Xmp
        )
    }

    /// From 1 for `h1` to 6 for `h6`.
    pub fn heading_level(self) -> Option<usize> {
        use Tag::*;
        [H1, H2, H3, H4, H5, H6].iter().position(|&tag| tag == self).map(|index| index + 1)
    }

    /// Whether the element holds source that a browser never shows: code, or the unparsed markup
    /// that stands in for a frame or a plug-in.
    pub const fn is_unseen(self) -> bool {
        matches!(self, Tag::Script | Tag::Style | Tag::Iframe | Tag::Noembed | Tag::Noframes)
    }

    /// Whether the HTML element has no content and no end tag.
    #[rustfmt::skip]
    pub const fn is_void(self) -> bool {
        use Tag::*;
        matches!(
            self,
            Area | Base | Basefont | Bgsound | Br | Col | Embed | Frame | Hr | Img | Input | Keygen
                | Link | Meta | Param | Source | Track | Wbr
        )
    }

    /// Whether the HTML element is opened again when a block cuts it short.
    pub(crate) const fn is_formatting(self) -> bool {
        use Tag::*;
        matches!(
            self,
            A | B | Big | Code | Em | Font | I | Nobr | S | Small | Strike | Strong | Tt | U
        )
    }
}

const fn word(name: &[u8]) -> u64 {
    let mut bytes = [0; 8];
    bytes.split_at_mut(name.len()).0.copy_from_slice(name);
    u64::from_le_bytes(bytes)
}

/// A perfect hash of the listed names. If a new name collides, the build fails: try other odd
/// multipliers until it passes.
#[inline(always)]
const fn slot(word: u64) -> usize {
    (word.wrapping_mul(0xdb5e_8c9c_3bc2_c64b) >> 54) as usize
}

static WORDS: [u64; 256] = {
    let mut words = [0; 256];
    let mut i = 0;
    while i < Tag::ALL.len() {
        let name = Tag::ALL[i].name().as_bytes();
        if matches!(name.len(), 1..=8) {
            words[i] = word(name);
        }
        i += 1;
    }
    words
};

static SLOTS: [Tag; 1024] = {
    let mut slots = [Tag::Other; 1024];
    let mut i = 0;
    while i < Tag::ALL.len() {
        if WORDS[i] != 0 {
            assert!(matches!(slots[slot(WORDS[i])], Tag::Other), "two names share a slot");
            slots[slot(WORDS[i])] = Tag::ALL[i];
        }
        i += 1;
    }
    slots
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_name_is_found_in_either_case_and_no_other() {
        for &tag in &Tag::ALL[2..] {
            assert_eq!(Tag::from_name(tag.name()), tag);
            assert_eq!(Tag::from_name(&tag.name().to_uppercase()), tag);
            assert_eq!(Tag::from_name(&format!("{}\0", tag.name())), Tag::Other);
        }
        assert_eq!(Tag::from_name("h\u{11}"), Tag::Other);
    }
}
