lessons:
  image: python:3.11
  parallel: 2
  script:
    - pip install uv "$LESSONCHECK_WHEEL"
    - >-
      lessoncheck verify pages --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --report junit=report.xml --report html=report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: report.xml
