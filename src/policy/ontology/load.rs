//! Reads `ontology/*.toml`, where any file may define any kind of word, and checks how the words refer to one another.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use super::{Attribute, AttributeId, Ontology, Relation, Role, RoleId};
use crate::policy::words::check_name;
use crate::source::{Problems, Source, unknown};

type Name = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    roles: BTreeMap<Name, Kind>,
    relations: BTreeMap<Name, RelationEntry>,
    categories: BTreeMap<Name, Kind>,
    attributes: BTreeMap<Name, AttributeEntry>,
    privileges: BTreeMap<Name, PrivilegeEntry>,
    purposes: BTreeMap<Name, PurposeEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Kind {
    #[serde(default)]
    is: Vec<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RelationEntry {
    object: Object,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Object {
    Person,
    Thing,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AttributeEntry {
    label: Option<String>,
    is: Vec<Name>,
    find: Option<toml::Spanned<toml::Table>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PrivilegeEntry {
    attributes: Vec<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PurposeEntry {
    label: String,
}

struct Defined<'a, T> {
    source: &'a Source,
    span: Range<usize>,
    entry: &'a T,
}

type Words<'a, T> = BTreeMap<&'a str, Defined<'a, T>>;

pub(super) fn load(sources: &[Source]) -> Result<Ontology, Problems> {
    let mut problems = Problems::default();
    let files: Vec<_> =
        sources.iter().filter_map(|source| Some((source, problems.keep(source.toml::<File>())?))).collect();
    // The words of a broken file would be reported as unknown wherever they are used.
    let files = problems.or(files)?;

    let mut loader = Loader { files: &files, problems: Problems::default() };
    let relations = loader.gather(|file| entries(&file.relations, |entry| &entry.object));
    let purposes = loader.gather(|file| entries(&file.purposes, |entry| &entry.label));
    let attributes = loader.gather(|file| entries(&file.attributes, |entry| entry));
    let mut ontology = Ontology {
        roles: loader.roles(),
        relations: relations.iter().map(|(&name, defined)| relation(name, defined.entry)).collect(),
        kinds: loader.kinds(&attributes),
        attributes: attributes.iter().map(|(name, defined)| attribute(name, defined)).collect(),
        privileges: BTreeMap::new(),
        purposes: purposes.iter().map(|(&name, defined)| (name.into(), defined.entry.clone())).collect(),
    };
    ontology.privileges = loader.privileges(&ontology);
    loader.problems.or(ontology)
}

fn entries<'a, E, T>(table: &'a BTreeMap<Name, E>, part: impl Fn(&'a E) -> &'a T) -> Vec<(&'a Name, &'a T)> {
    table.iter().map(|(name, entry)| (name, part(entry))).collect()
}

fn relation(name: &str, object: &Object) -> Relation {
    Relation { name: name.into(), between_people: *object == Object::Person }
}

fn attribute(name: &str, defined: &Defined<'_, AttributeEntry>) -> Attribute {
    let label = defined.entry.label.clone().unwrap_or_else(|| name.replace('_', " "));
    let find =
        defined.entry.find.as_ref().map(|find| (defined.source.problem(find.span(), "").line, find.get_ref().clone()));
    Attribute { name: name.into(), label, file: defined.source.name.clone(), find }
}

struct Loader<'a> {
    files: &'a [(&'a Source, File)],
    problems: Problems,
}

impl<'a> Loader<'a> {
    /// One kind of word, from all the files.
    fn gather<T>(&mut self, of: impl Fn(&'a File) -> Vec<(&'a Name, &'a T)>) -> Words<'a, T> {
        let mut words = Words::new();
        for &(source, ref file) in self.files {
            for (name, entry) in of(file) {
                let earlier = words.insert(name.get_ref(), Defined { source, span: name.span(), entry });
                let checked = match earlier {
                    Some(earlier) => Err(format!("`{name}` is already defined in {}", earlier.source.name)),
                    None if words.len() == usize::from(u16::MAX) => Err("there are too many names of one kind".into()),
                    None => check_name(name.get_ref()),
                };
                self.problems.keep(checked.map_err(|cause| source.problem(name.span(), cause)));
            }
        }
        words
    }

    /// Each word with itself and all that it is a kind of.
    fn ancestors(&mut self, kind: &str, words: &Words<'a, Vec<Name>>) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
        let mut all = BTreeMap::new();
        for (&name, defined) in words {
            for parent in defined.entry.iter().filter(|parent| !words.contains_key(parent.get_ref().as_str())) {
                let cause = unknown(kind, parent.get_ref(), words.keys().copied());
                self.problems.0.push(defined.source.problem(parent.span(), cause));
            }
            let mut found = BTreeSet::new();
            let mut next = vec![name];
            while let Some(word) = next.pop() {
                let parents = words.get(word).into_iter().flat_map(|defined| defined.entry);
                next.extend(parents.map(|parent| parent.get_ref().as_str()).filter(|parent| found.insert(*parent)));
            }
            if !found.insert(name) {
                self.problems
                    .0
                    .push(defined.source.problem(defined.span.clone(), format!("`{name}` is a kind of itself")));
            }
            all.insert(name, found);
        }
        all
    }

    fn roles(&mut self) -> Vec<Role> {
        let roles = self.gather(|file| entries(&file.roles, |entry| &entry.is));
        let ids: BTreeMap<_, _> = roles.keys().copied().zip((0..u16::MAX).map(RoleId)).collect();
        let role = |(name, above): (&str, BTreeSet<&str>)| Role {
            name: name.into(),
            implies: above.iter().filter_map(|name| ids.get(name).copied()).collect(),
        };
        self.ancestors("role", &roles).into_iter().map(role).collect()
    }

    fn kinds(&mut self, attributes: &Words<'a, AttributeEntry>) -> BTreeMap<String, Vec<AttributeId>> {
        let kinds = self.gather(|file| {
            [entries(&file.categories, |entry| &entry.is), entries(&file.attributes, |entry| &entry.is)].concat()
        });
        let above = self.ancestors("attribute or category", &kinds);
        let covered = |kind: &str| {
            let ids = attributes.keys().zip((0..u16::MAX).map(AttributeId));
            ids.filter(|(name, _)| above[**name].contains(kind)).map(|(_, id)| id).collect()
        };
        kinds.keys().map(|&kind| (kind.into(), covered(kind))).collect()
    }

    fn privileges(&mut self, ontology: &Ontology) -> BTreeMap<String, Vec<AttributeId>> {
        let mut privileges = BTreeMap::new();
        for (name, defined) in self.gather(|file| entries(&file.privileges, |entry| &entry.attributes)) {
            let covered = defined.entry.iter().filter_map(|kind| {
                let covered = ontology.covered_by(kind.get_ref());
                self.problems.keep(covered.map_err(|cause| defined.source.problem(kind.span(), cause)))
            });
            privileges.insert(name.into(), covered.flatten().copied().collect());
        }
        privileges
    }
}
