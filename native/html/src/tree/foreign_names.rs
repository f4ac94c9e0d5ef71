//! The SVG and MathML names that the HTML standard spells in mixed case.

use std::borrow::Cow;

use super::Namespace;

#[rustfmt::skip]
const SVG_ELEMENTS: &[&str] = &[
    "altGlyph", "altGlyphDef", "altGlyphItem", "animateColor", "animateMotion", "animateTransform",
    "clipPath", "feBlend", "feColorMatrix", "feComponentTransfer", "feComposite",
    "feConvolveMatrix", "feDiffuseLighting", "feDisplacementMap", "feDistantLight", "feDropShadow",
    "feFlood", "feFuncA", "feFuncB", "feFuncG", "feFuncR", "feGaussianBlur", "feImage", "feMerge",
    "feMergeNode", "feMorphology", "feOffset", "fePointLight", "feSpecularLighting", "feSpotLight",
    "feTile", "feTurbulence", "foreignObject", "glyphRef", "linearGradient", "radialGradient",
    "textPath",
];

#[rustfmt::skip]
const SVG_ATTRIBUTES: &[&str] = &[
    "attributeName", "attributeType", "baseFrequency", "baseProfile", "calcMode", "clipPathUnits",
    "diffuseConstant", "edgeMode", "filterUnits", "glyphRef", "gradientTransform", "gradientUnits",
    "kernelMatrix", "kernelUnitLength", "keyPoints", "keySplines", "keyTimes", "lengthAdjust",
    "limitingConeAngle", "markerHeight", "markerUnits", "markerWidth", "maskContentUnits",
    "maskUnits", "numOctaves", "pathLength", "patternContentUnits", "patternTransform",
    "patternUnits", "pointsAtX", "pointsAtY", "pointsAtZ", "preserveAlpha", "preserveAspectRatio",
    "primitiveUnits", "refX", "refY", "repeatCount", "repeatDur", "requiredExtensions",
    "requiredFeatures", "specularConstant", "specularExponent", "spreadMethod", "startOffset",
    "stdDeviation", "stitchTiles", "surfaceScale", "systemLanguage", "tableValues", "targetX",
    "targetY", "textLength", "viewBox", "viewTarget", "xChannelSelector", "yChannelSelector",
    "zoomAndPan",
];

#[inline]
pub fn element(namespace: Namespace, name: Cow<'_, str>) -> Cow<'_, str> {
    if namespace == Namespace::Svg { respell(SVG_ELEMENTS, name) } else { name }
}

#[inline]
pub fn attribute(namespace: Namespace, name: Cow<'_, str>) -> Cow<'_, str> {
    match namespace {
        Namespace::Html => name,
        Namespace::Svg => respell(SVG_ATTRIBUTES, name),
        Namespace::MathMl => respell(&["definitionURL"], name),
    }
}

fn respell<'a>(spellings: &[&'static str], name: Cow<'a, str>) -> Cow<'a, str> {
    let spelling = spellings.iter().find(|spelling| spelling.eq_ignore_ascii_case(&name));
    spelling.map_or(name, |&spelling| Cow::Borrowed(spelling))
}
