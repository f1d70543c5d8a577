name: lessons
on:
  pull_request:
  # Pages rot without an edit, when a package changes.
  schedule:
    - cron: "17 5 * * 1"
permissions:
  contents: read
env:
  # Put the address of a release's wheel here. A run from a fork sees no variable of the repository.
  LESSONCHECK_WHEEL: https://example.org/lessoncheck-0.1.0-py3-none-manylinux_2_28_x86_64.whl
jobs:
  verify:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: pip install uv "$LESSONCHECK_WHEEL"
      # The main branch says what the pages may open, and what is installed for them.
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.base.repo.default_branch }}
          path: main
          persist-credentials: false
      - run: mv main "$RUNNER_TEMP/main"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: >-
          lessoncheck verify pages --sandbox --trust "$RUNNER_TEMP/main"
          --shard ${{ matrix.shard }}/2 --format github
          --report markdown="$GITHUB_STEP_SUMMARY" --report html="$RUNNER_TEMP/report.html"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: lessons-${{ matrix.shard }}
          path: ${{ runner.temp }}/report.html
