//! What decides whether a lesson runs, and what its run may show.
