# Both hooks always run and find the changes themselves: pre-commit would skip a commit that only deletes a file.
- id: proto-guard
  name: proto-guard
  description: Refuses breaking Protobuf changes, and keeps the golden fixtures current.
  entry: proto-guard hook
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- id: proto-guard-check
  name: proto-guard check
  description: Refuses breaking Protobuf changes, and never writes.
  entry: proto-guard hook --no-write
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
