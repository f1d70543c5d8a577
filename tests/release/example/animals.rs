//! Two animals, in one append.

use lessoncheck::{Column, Lesson, Operation, Result, Row, Session, table};

const ANIMALS: &str = "zoo.animals";

pub fn lesson() -> Lesson {
    Lesson::new("animals", include_str!("animals.md"))
        .changes(ANIMALS)
        .step(count_legs)
        .fact(table(ANIMALS).rows(2))
        .fact(table(ANIMALS).sum("legs", 6.0))
        .fact(table(ANIMALS).history([Operation::Append]))
}

fn count_legs(session: &mut Session) -> Result<()> {
    let columns = [Column::optional("name", "string"), Column::optional("legs", "long")];
    let animal = |name: &str, legs: i64| Row::new([("name", name.into()), ("legs", legs.into())]);
    session.write()?.create_namespace("zoo")?;
    session.write()?.create_table(ANIMALS, &columns)?;
    session.write()?.append(ANIMALS, &[animal("emu", 2), animal("yak", 4)])?;
    session.print(format!("legs: {}", session.table(ANIMALS)?.sum("legs")?));
    Ok(())
}
