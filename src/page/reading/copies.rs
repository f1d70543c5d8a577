//! Finds the values in a step's code that a reader would copy from a block above it.

use std::collections::HashMap;

use super::adaptation::Adaptation;
use crate::expect::varying::{copyable, spelled_plainly};
use crate::page::promise::step::{Copied, Step};

/// Fills in `Step::copies` for every step.
pub fn find(steps: &mut [Step], adaptation: &Adaptation) {
    let values_in = |text: &str, step: &Step| {
        let ids = if step.has_example_values { copyable(text) } else { Vec::new() };
        let ids = ids.into_iter().map(|it| Copied::Typed(spelled_plainly(&text[it.range])));
        let labelled = adaptation.placeholders.labelled(text).into_iter();
        Vec::from_iter(ids.chain(labelled.map(|(_, label)| Copied::Label(label))))
    };
    let in_code: Vec<Vec<Copied>> = steps.iter().map(|step| values_in(&step.code, step)).collect();
    // Blocks can be long, so search only those above the last step whose code has such a value.
    let last = in_code.iter().rposition(|values| !values.is_empty()).unwrap_or(0);
    let mut shown: HashMap<Copied, usize> = HashMap::new();
    for (place, (step, typed)) in steps.iter_mut().zip(in_code).enumerate() {
        step.copies = typed.into_iter().filter_map(|it| Some((*shown.get(&it)?, it))).collect();
        if place < last
            && let Some(block) = step.written_block()
        {
            shown.extend(values_in(&block.text, step).into_iter().map(|value| (value, place)));
        }
    }
}
