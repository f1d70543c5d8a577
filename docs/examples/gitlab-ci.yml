# The sandbox needs a runner whose containers are privileged, as those of GitLab.com are.
lessons:
  image: python:3.11
  parallel: 2
  script:
    - apt-get update && apt-get install -y bubblewrap
    - pip install uv "$LESSONCHECK_WHEEL"
    - >-
      lessoncheck verify pages --sandbox --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --report junit=report.xml --report html=report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: report.xml
