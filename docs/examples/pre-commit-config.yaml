repos:
  - repo: local
    hooks:
      - id: lessoncheck
        name: lessoncheck
        language: system
        # An edit can break a later lesson, so check them all. `--cache` reuses the runs of
        # code that has not changed; leave it out if pages read the clock or the network.
        entry: lessoncheck verify pages --cache
        files: ^pages/
        pass_filenames: false
