use trawl_html::*;
pub struct Content(NodeId);
impl Content {
    pub fn root(&self) -> NodeId {
        self.0
    }
    pub fn skips(&self, _: NodeId) -> bool {
        false
    }
    pub fn is_empty(&self) -> bool {
        true
    }
}
pub fn main_content(d: &Document) -> Content {
    todo!("{:?}", d.root())
}
#[derive(Default)]
pub struct Metadata {
    pub title: Option<String>,
    pub description: Option<String>,
    pub author: Option<String>,
    pub published: Option<String>,
    pub language: Option<String>,
    pub canonical: Option<String>,
    pub site: Option<String>,
    pub image: Option<String>,
}
pub fn metadata(_: &Document) -> Metadata {
    todo!()
}
