//! Notebooks for the tests, cell by cell.

use serde_json::{Value, json};

use crate::support::{Run, Site};

pub fn cell(source: &str, outputs: &[Value]) -> Value {
    let source: Vec<&str> = source.split_inclusive('\n').collect();
    json!({"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": outputs, "source": source})
}

pub fn tagged(tag: &str, mut cell: Value) -> Value {
    cell["metadata"]["tags"] = json!([tag]);
    cell
}

pub fn prose(source: &str) -> Value {
    json!({"cell_type": "markdown", "metadata": {}, "source": source})
}

pub fn stream(name: &str, text: &str) -> Value {
    json!({"name": name, "output_type": "stream", "text": text.split_inclusive('\n').collect::<Vec<_>>()})
}

pub fn printing(source: &str, text: &str) -> Value {
    cell(source, &[stream("stdout", &format!("{text}\n"))])
}

pub fn result(text: &str) -> Value {
    json!({"data": {"text/plain": [text]}, "execution_count": 1, "metadata": {}, "output_type": "execute_result"})
}

pub fn error(name: &str, message: &str) -> Value {
    json!({"ename": name, "evalue": message, "output_type": "error", "traceback": []})
}

pub fn notebook(cells: &[Value]) -> String {
    format!("{:#}\n", json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}))
}

pub fn verify(cells: &[Value]) -> Run {
    Site::with(&[("n.ipynb", &notebook(cells))]).json("verify .")
}
