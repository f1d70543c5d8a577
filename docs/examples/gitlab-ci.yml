# The sandbox needs a runner whose containers are privileged, as those of GitLab.com are.
lessons:
  image: python:3.11
  parallel: 2
  variables:
    # Put the address of a release's wheel here. A fork has none of the project's variables.
    LESSONCHECK_WHEEL: https://example.org/lessoncheck-0.1.0-py3-none-manylinux_2_28_x86_64.whl
  script:
    # The request may have links under the names of the reports.
    - rm -rf report.xml report.html
    - apt-get update && apt-get install -y bubblewrap
    - (cd / && pip install uv "$LESSONCHECK_WHEEL")
    # The main branch says what the pages may open, and what is installed for them.
    - main="$(mktemp -d)"
    - git fetch --depth 1 origin "refs/heads/$CI_DEFAULT_BRANCH"
    - git worktree add --detach "$main" FETCH_HEAD
    - >-
      lessoncheck verify pages --sandbox --trust "$main" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --report junit=report.xml --report html=report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: report.xml
