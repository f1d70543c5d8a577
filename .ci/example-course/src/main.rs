fn main() -> std::process::ExitCode {
    lessoncheck::run(&zoo::course())
}
