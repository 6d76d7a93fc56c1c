//! The words that rules may use: roles, relations, attributes, privilege classes and purposes.

mod load;

use std::collections::BTreeMap;

use crate::source::{Problems, Source, unknown};

macro_rules! id {
    ($name:ident) => {
        /// A position in one [`Ontology`], whose names are in alphabetical order.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u16);

        impl $name {
            pub fn index(self) -> usize {
                self.0.into()
            }
        }
    };
}

id!(AttributeId);
id!(RoleId);
id!(RelationId);

/// Which way a relation is followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Toward {
    Object,
    Subject,
}

#[derive(Debug, Clone)]
pub struct Ontology {
    roles: Vec<Role>,
    relations: Vec<Relation>,
    attributes: Vec<Attribute>,
    /// Each attribute and category, with all the attributes that its name covers.
    kinds: BTreeMap<String, Vec<AttributeId>>,
    privileges: BTreeMap<String, Vec<AttributeId>>,
    /// Each purpose with the words that a sender chooses it by.
    purposes: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
struct Role {
    name: String,
    /// Itself and every role that it is a kind of.
    implies: Vec<RoleId>,
}

#[derive(Debug, Clone)]
struct Relation {
    name: String,
    between_people: bool,
}

#[derive(Debug, Clone)]
struct Attribute {
    name: String,
    label: String,
    file: String,
    /// With its line.
    find: Option<(Option<usize>, toml::Table)>,
}

fn position<T>(sorted: &[T], name: &str, name_of: impl Fn(&T) -> &str) -> Option<u16> {
    sorted.binary_search_by(|entry| name_of(entry).cmp(name)).ok().map(|index| index as u16)
}

impl Ontology {
    pub fn load(sources: &[Source]) -> Result<Self, Problems> {
        load::load(sources)
    }

    pub fn attribute(&self, name: &str) -> Option<AttributeId> {
        position(&self.attributes, name, |attribute| &attribute.name).map(AttributeId)
    }

    /// The same, or why there is no such attribute.
    pub fn one_attribute(&self, name: &str) -> Result<AttributeId, String> {
        self.attribute(name)
            .ok_or_else(|| unknown("attribute", name, self.attributes().map(|id| self.attribute_name(id))))
    }

    pub fn attributes(&self) -> impl ExactSizeIterator<Item = AttributeId> + Clone + use<> {
        (0..self.attributes.len() as u16).map(AttributeId)
    }

    pub fn attribute_name(&self, id: AttributeId) -> &str {
        &self.attributes[id.index()].name
    }

    /// What people call it, such as `student number`.
    pub fn attribute_label(&self, id: AttributeId) -> &str {
        &self.attributes[id.index()].label
    }

    /// The file that defines it.
    pub fn attribute_file(&self, id: AttributeId) -> &str {
        &self.attributes[id.index()].file
    }

    /// The attribute's `find` table, which is the extractor's to read, and the file and line that hold it.
    pub fn recogniser(&self, id: AttributeId) -> Option<(&str, Option<usize>, &toml::Table)> {
        let attribute = &self.attributes[id.index()];
        attribute.find.as_ref().map(|(line, find)| (attribute.file.as_str(), *line, find))
    }

    /// The attributes that the name of an attribute or a category covers, or why it is neither.
    pub fn covered_by(&self, name: &str) -> Result<&[AttributeId], String> {
        let covered = self.kinds.get(name).map(Vec::as_slice);
        covered.ok_or_else(|| unknown("attribute", name, self.kinds.keys().map(String::as_str)))
    }

    pub fn role(&self, name: &str) -> Option<RoleId> {
        position(&self.roles, name, |role| &role.name).map(RoleId)
    }

    pub fn roles(&self) -> impl ExactSizeIterator<Item = RoleId> + Clone + use<> {
        (0..self.roles.len() as u16).map(RoleId)
    }

    pub fn role_name(&self, id: RoleId) -> &str {
        &self.roles[id.index()].name
    }

    pub fn role_names(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().map(|role| role.name.as_str())
    }

    /// The role itself and every role that it is a kind of, in order.
    pub fn implied_by(&self, id: RoleId) -> &[RoleId] {
        &self.roles[id.index()].implies
    }

    /// The relation of this name, or why there is none.
    pub fn relation(&self, name: &str) -> Result<RelationId, String> {
        let found = position(&self.relations, name, |relation| &relation.name).map(RelationId);
        found.ok_or_else(|| unknown("relation", name, self.relations().map(|id| self.relation_name(id))))
    }

    pub fn relations(&self) -> impl ExactSizeIterator<Item = RelationId> + Clone + use<> {
        (0..self.relations.len() as u16).map(RelationId)
    }

    pub fn relation_name(&self, id: RelationId) -> &str {
        &self.relations[id.index()].name
    }

    /// Whether the relation's object is a person, and not a thing such as a course.
    pub fn is_between_people(&self, id: RelationId) -> bool {
        self.relations[id.index()].between_people
    }

    /// The attributes of a privilege class, or why there is no such class.
    pub fn privilege(&self, name: &str) -> Result<&[AttributeId], String> {
        let attributes = self.privileges.get(name).map(Vec::as_slice);
        attributes.ok_or_else(|| unknown("privilege class", name, self.privileges.keys().map(String::as_str)))
    }

    /// Each privilege class's name and attributes.
    pub fn privileges(&self) -> impl Iterator<Item = (&str, &[AttributeId])> {
        self.privileges.iter().map(|(name, attributes)| (name.as_str(), attributes.as_slice()))
    }

    /// The names of the attributes and the categories.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.keys().map(String::as_str)
    }

    /// Each purpose's name and label.
    pub fn purposes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.purposes.iter().map(|(name, label)| (name.as_str(), label.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mistakes(text: &str) -> String {
        Ontology::load(&[Source::new("o.toml", text)]).unwrap_err().to_string()
    }

    #[test]
    fn roles_and_attributes_are_inherited() {
        let ontology = Ontology::stock().unwrap();
        let [faculty, staff] = ["faculty", "staff"].map(|name| ontology.role(name).unwrap());
        assert_eq!(ontology.implied_by(faculty), [faculty, staff]);
        let health = ontology.covered_by("health").unwrap().iter().map(|&id| ontology.attribute_name(id));
        assert_eq!(health.collect::<Vec<_>>(), ["condition", "medication", "test_result"]);
    }

    #[test]
    fn every_mistake_gives_file_line_and_cause() {
        assert_eq!(
            mistakes("[roles.staff]\n[roles.dean]\nis = ['staf']\n[privileges.p]\nattributes = ['pay']\n"),
            "o.toml:3: unknown role `staf`; did you mean `staff`?\no.toml:5: unknown attribute `pay`"
        );
        assert!(
            mistakes("[roles.a]\nis = ['b']\n[roles.b]\nis = ['a']").starts_with("o.toml:1: `a` is a kind of itself")
        );
        assert!(mistakes("\n[roles.a]\nparent = 'b'").starts_with("o.toml:3: unknown field `parent`"));
        assert!(mistakes("[roles.Dean]").contains("lower-case"));
        assert!(mistakes("[roles.anyone]").contains("a word of the rule language"));
        assert!(mistakes("[attributes.a]\n[categories.a]").contains("`a` is already defined"));
    }
}
