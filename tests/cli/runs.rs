//! What decides whether a lesson runs, and what its run may show.

use crate::support::*;

#[test]
fn no_other_user_can_look_into_the_temp_folder() {
    verify_page(&[sh("ls -ld .. | cut -c1-10", "drwx------")], "").exits(0);
}
