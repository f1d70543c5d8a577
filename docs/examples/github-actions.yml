name: lessons
on:
  pull_request:
  # Pages rot without an edit, when a package changes.
  schedule:
    - cron: "17 5 * * 1"
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: pip install uv "$WHEEL"
        env:
          WHEEL: ${{ vars.LESSONCHECK_WHEEL }}
      - run: >-
          lessoncheck verify pages --sandbox --shard ${{ matrix.shard }}/2 --format github
          --report markdown="$GITHUB_STEP_SUMMARY" --report html=report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: lessons-${{ matrix.shard }}
          path: report.html
