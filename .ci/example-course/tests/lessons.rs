fn main() -> std::process::ExitCode {
    lessoncheck::suite!(zoo::course()).run()
}
