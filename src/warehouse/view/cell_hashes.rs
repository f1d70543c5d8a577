//! One hash for each cell of a column. Lessons' snapshots store digests of these hashes, so the hash of
//! a value must never change.

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use twox_hash::XxHash3_64;

const NULL: u64 = 0x6e75_6c6c;

/// Removes what is specific to one machine from a text, such as a folder's path or a secret.
pub struct Scrub<'a> {
    /// The substrings that show that a text needs cleaning. A text with none of them is left as it is.
    pub signs: &'a [String],
    pub clean: &'a dyn Fn(&str) -> String,
}

impl Scrub<'_> {
    pub fn has_sign(&self, bytes: &[u8]) -> bool {
        self.signs.iter().any(|sign| memchr::memmem::find(bytes, sign.as_bytes()).is_some())
    }
}

/// SplitMix64's increment and finaliser. No two inputs give the same result.
pub fn mix(number: u64) -> u64 {
    let number = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let number = (number ^ (number >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ (number >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ (number >> 31)
}

pub fn hash(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

pub fn cell_hashes(array: &ArrayRef, scrub: &Scrub) -> Result<Vec<u64>> {
    let in_order = |hashes: &[u64]| hashes.iter().fold(0, |sum, &next| mix(sum ^ next));
    let of_lists = |items: Vec<u64>, ends: &[i32]| {
        let own = |ends: &[i32]| &items[ends[0] as usize..ends[1] as usize];
        ends.windows(2).map(|ends| in_order(own(ends))).collect()
    };
    let of_bytes = |bytes: Option<&[u8]>| bytes.map_or(NULL, hash);
    let of_clean_bytes = |bytes: Option<&[u8]>| match bytes.filter(|it| scrub.has_sign(it)) {
        Some(bytes) => hash((scrub.clean)(&String::from_utf8_lossy(bytes)).as_bytes()),
        None => of_bytes(bytes),
    };
    let mut hashes: Vec<u64> = match array.data_type() {
        // One search of all the text is far quicker than one in each cell.
        DataType::Utf8 if scrub.has_sign(array.as_string::<i32>().value_data()) => {
            let texts = array.as_string::<i32>().iter();
            texts.map(|text| of_clean_bytes(text.map(str::as_bytes))).collect()
        }
        DataType::Utf8 => {
            array.as_string::<i32>().iter().map(|text| of_bytes(text.map(str::as_bytes))).collect()
        }
        DataType::LargeBinary => array.as_binary::<i64>().iter().map(of_clean_bytes).collect(),
        DataType::Binary => array.as_binary::<i32>().iter().map(of_clean_bytes).collect(),
        DataType::FixedSizeBinary(_) => {
            array.as_fixed_size_binary().iter().map(of_clean_bytes).collect()
        }
        DataType::Boolean => array.as_boolean().values().iter().map(|it| mix(it.into())).collect(),
        DataType::Struct(_) => {
            let mut rows = vec![0; array.len()];
            for member in array.as_struct().columns() {
                let cells = rows.iter_mut().zip(cell_hashes(member, scrub)?);
                cells.for_each(|(row, cell)| *row = mix(*row ^ cell));
            }
            rows
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            of_lists(cell_hashes(lists.values(), scrub)?, lists.value_offsets())
        }
        DataType::Map(..) => {
            let entries: ArrayRef = std::sync::Arc::new(array.as_map().entries().clone());
            of_lists(cell_hashes(&entries, scrub)?, array.as_map().value_offsets())
        }
        kind => match kind.primitive_width() {
            Some(width) => {
                let data = array.to_data();
                let bytes = &data.buffers()[0][data.offset() * width..][..array.len() * width];
                bytes.chunks_exact(width).map(hash).collect()
            }
            None => cell_hashes(&arrow_cast::cast(array, &DataType::Utf8)?, scrub)?,
        },
    };
    if let Some(nulls) = array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| hashes[row] = NULL);
    }
    Ok(hashes)
}
