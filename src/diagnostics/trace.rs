//! The named values of one chain, draw by draw.

/// The named values of one chain, draw by draw.
///
/// Names may appear and vanish, as layers do. In a draw that lacks it, a `width.N` is 0 and any other
/// value is missing.
///
/// ```
/// use cibp::diagnostics::Trace;
///
/// let mut trace = Trace::new();
/// trace.record([("width.1", 4.0)]);
/// trace.record([("width.1", 5.0), ("width.2", 1.0), ("alpha.2", 0.7)]);
/// assert_eq!(trace.values("width.2"), [Some(0.0), Some(1.0)]);
/// assert_eq!(trace.values("alpha.2"), [None, Some(0.7)]);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Trace {
    draws: usize,
    columns: Vec<Column>,
}

type Column = (String, Vec<Option<f64>>);

impl Trace {
    /// A trace without draws.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends one draw. NaN counts as absent, and of a repeated name the last value is kept.
    pub fn record(&mut self, values: impl IntoIterator<Item = (impl AsRef<str>, f64)>) {
        let draw = self.draws;
        self.draws += 1;
        for (name, column) in &mut self.columns {
            column.push(when_absent(name));
        }
        let mut expected = 0;
        for (name, value) in values {
            let name = name.as_ref();
            let place = self.place_of(name, expected).unwrap_or_else(|| {
                self.columns.push((name.into(), vec![when_absent(name); self.draws]));
                self.columns.len() - 1
            });
            self.columns[place].1[draw] = if value.is_nan() { when_absent(name) } else { Some(value) };
            expected = place + 1;
        }
    }

    /// The number of draws.
    pub fn len(&self) -> usize {
        self.draws
    }

    /// Whether there are no draws.
    pub fn is_empty(&self) -> bool {
        self.draws == 0
    }

    /// Every name recorded so far, in order of first appearance.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    /// The value of this name in each draw. A name that was never recorded is absent from all.
    pub fn values(&self, name: &str) -> Vec<Option<f64>> {
        match self.place_of(name, 0) {
            Some(place) => self.columns[place].1.clone(),
            None => vec![when_absent(name); self.draws],
        }
    }

    /// Keeps only the draws at these places.
    pub(crate) fn select(&mut self, places: impl Iterator<Item = usize> + Clone) {
        self.draws = places.clone().count();
        for (_, column) in &mut self.columns {
            *column = places.clone().map(|place| column[place]).collect();
        }
    }

    /// Every name in any of the traces. Those with one stem stand together, by layer.
    pub(crate) fn names_in(traces: &[Self]) -> Vec<&str> {
        let mut names: Vec<&str> = traces.iter().flat_map(Self::names).collect();
        let stems: Vec<&str> = names.iter().map(|name| Self::stem_and_layer(name).0).collect();
        names.sort_by_cached_key(|&name| {
            let (stem, layer) = Self::stem_and_layer(name);
            (stems.iter().position(|&other| other == stem), layer, name)
        });
        names.dedup();
        names
    }

    /// Splits `alpha.2` into `alpha` and 2.
    pub(crate) fn stem_and_layer(name: &str) -> (&str, Option<usize>) {
        let split = name.rsplit_once('.').and_then(|(stem, layer)| Some((stem, Some(layer.parse().ok()?))));
        split.unwrap_or((name, None))
    }

    /// Names mostly come in the same order in every draw, so the search begins at the expected place.
    fn place_of(&self, name: &str, expected: usize) -> Option<usize> {
        (expected..self.columns.len()).chain(0..expected).find(|&place| self.columns[place].0 == name)
    }
}

pub(super) fn is_width(name: &str) -> bool {
    matches!(Trace::stem_and_layer(name), ("width", Some(_)))
}

fn when_absent(name: &str) -> Option<f64> {
    is_width(name).then_some(0.0)
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(rename = "Trace")]
struct Unchecked {
    draws: usize,
    columns: Vec<Column>,
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Trace {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let refuse = |difference| crate::Error::Mismatch { what: crate::Compared::Records, difference };
        crate::saved::checked(deserializer, |form: Unchecked| Self::try_from(form).map_err(refuse))
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Trace {
    type Error = String;

    fn try_from(Unchecked { draws, columns }: Unchecked) -> Result<Self, String> {
        // With no column to vouch for it, the count could ask for any amount of memory.
        if columns.is_empty() && draws > 1 << 24 {
            return Err(format!("a trace claims {draws} draws and holds no values"));
        }
        let mut seen = std::collections::HashSet::new();
        for (name, column) in &columns {
            if !seen.insert(name) {
                return Err(format!("a trace holds {name:?} twice"));
            }
            if column.len() != draws {
                return Err(format!("a trace of {draws} draws holds {} values of {name:?}", column.len()));
            }
            if column.iter().any(|value| value.map_or(is_width(name), f64::is_nan)) {
                return Err(format!("a trace holds a value of {name:?} that is not a number"));
            }
        }
        Ok(Self { draws, columns })
    }
}
