# This repository runs its own hook from the checkout: `make setup`, activate .venv, then `pre-commit install`.
repos:
  - repo: local
    hooks:
      - id: proto-guard
        name: proto-guard
        entry: proto-guard hook
        language: system
        always_run: true
        pass_filenames: false
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
