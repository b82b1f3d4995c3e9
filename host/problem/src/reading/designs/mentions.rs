//! Which names a document's text uses, directly or through its parameters and outputs.

use std::collections::BTreeSet;

use crate::document::{Kind, Table, Value};
use crate::domain::TIME;
use crate::error::{Result, Text};
use crate::scope::{calls_in, names_in};

/// The keys of a region that give its place.
const PLACES: [&str; 2] = ["inside", "repeat"];

pub struct Mentions<'a> {
    pub top: Table<'a>,
    /// Each parameter, output and property of a region, with a value that it has.
    defined: Vec<&'a (Text, Value)>,
}

/// All the strings within it.
pub fn texts_of(value: &Value) -> Vec<Text> {
    match &value.kind {
        Kind::List(items) => items.iter().flat_map(texts_of).collect(),
        Kind::Table(entries) => entries.iter().flat_map(|entry| texts_of(&entry.1)).collect(),
        _ => value.text().into_iter().collect(),
    }
}

impl<'a> Mentions<'a> {
    pub fn of(top: Table<'a>) -> Result<Self> {
        let named = top.table("parameters")?.0.iter().chain(top.table("outputs")?.0);
        let mut mentions = Self { top, defined: named.collect() };
        mentions.defined.extend(mentions.of_regions(false));
        Ok(mentions)
    }

    /// The entries of the regions that give their places, or the others.
    pub fn of_regions(&self, are_places: bool) -> Vec<&'a (Text, Value)> {
        let regions = self.top.table("regions").map_or(&[][..], |table| table.0);
        let entries =
            regions.iter().filter_map(|region| region.1.table().ok()).flat_map(|table| table.0);
        entries.filter(|entry| PLACES.contains(&entry.0.value.as_str()) == are_places).collect()
    }

    /// These texts, and the definition of each name that they lead to.
    pub fn unfolded(&self, mut texts: Vec<Text>) -> Vec<Text> {
        let mut seen = BTreeSet::new();
        for at in 0.. {
            let Some(text) = texts.get(at).cloned() else { break };
            for name in names_in(&text).into_iter().filter(|&name| seen.insert(name.to_owned())) {
                let definitions = self.defined.iter().filter(|entry| entry.0.value == name);
                texts.extend(definitions.filter_map(|entry| entry.1.text().ok()));
            }
        }
        texts
    }

    pub fn names(&self, texts: Vec<Text>) -> BTreeSet<String> {
        self.unfolded(texts).iter().flat_map(names_in).map(String::from).collect()
    }

    /// The text of the equations and the conditions, with all that it leads to.
    pub fn of_relations(&self) -> Vec<Text> {
        self.unfolded(
            ["equation", "conditions"]
                .into_iter()
                .filter_map(|key| self.top.get(key))
                .flat_map(texts_of)
                .collect(),
        )
    }

    /// Those that say where something is: an end, a shape, a region, a condition or a jump.
    pub fn dimensions(&self) -> Result<BTreeSet<String>> {
        let domain = self.top.table("domain")?.0;
        let places =
            domain.iter().chain(self.of_regions(true)).flat_map(|entry| texts_of(&entry.1));
        let keys = self.top.table("conditions")?.0.iter().map(|entry| entry.0.clone());
        let mut names = self.names(places.chain(keys).collect());
        for text in self.of_relations() {
            for switch in calls_in(&text)
                .into_iter()
                .filter(|call| ["if", "step", "sign"].contains(&call.name))
            {
                let within = self.names(vec![text.part(switch.arguments[0].clone())]);
                if domain
                    .iter()
                    .any(|entry| entry.0.value != TIME && within.contains(&entry.0.value))
                {
                    names.extend(within);
                }
            }
        }
        Ok(names)
    }
}
