repos:
  - repo: local
    hooks:
      - id: lessoncheck
        name: lessoncheck
        language: system
        # An edit can break a later lesson, so check them all. The cache skips the rest.
        entry: lessoncheck verify pages
        files: ^pages/
        pass_filenames: false
