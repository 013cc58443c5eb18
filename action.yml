name: proto-guard
description: Fails on breaking Protobuf changes, with annotations, a job summary and an optional comment.
branding:
  icon: shield
  color: blue

inputs:
  level:
    description: "What must keep working: wire, json, package or source. Default: as configured, else source."
    default: ""
  against:
    description: >-
      The versions to compare with, separated by spaces or lines: ci, a git revision, merge-base:BRANCH,
      latest:PATTERN, tags:PATTERN, a descriptor set, a folder, an archive or grpc[s]://HOST:PORT.
      HEAD is read as ci. Default: as configured, else ci.
    default: ""
  shipped:
    description: >-
      What must not break, separated by spaces or lines: branch patterns and tags:PATTERN.
      Default: as configured, else the default branch, release branches and version tags.
    default: ""
  headers:
    description: "Metadata for a server in `against`, one 'KEY: VALUE' a line. Default: none."
    default: ""
  timeout:
    description: "The seconds that a server in `against` may take. Default: 10."
    default: ""
  path:
    description: "The folder to check, relative to the workspace. Default: the whole repository."
    default: ""
  sarif:
    description: "A file to write a SARIF report to. Default: none."
    default: ""
  readers:
    description: "Which code must be able to read the other's data: new, old or both. Default: as configured, else both."
    default: ""
  languages:
    description: "The languages whose generated code must keep compiling, separated by spaces. Default: as configured, else any."
    default: ""
  json-readers:
    description: "Whether JSON readers refuse unknown keys and names: lenient or strict. Default: as configured, else lenient."
    default: ""
  fail-on:
    description: "The lowest severity that fails the step: error or warning. Default: as configured, else error."
    default: ""
  config:
    description: "A configuration file to read in place of proto-guard.toml."
    default: ""
  comment:
    description: "true keeps one comment on the pull request up to date. The job needs `pull-requests: write`."
    default: "false"
  token:
    description: "The token that writes the comment. Nothing else uses it."
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, fail, or error when proto-guard could not be installed or could not check the change.
    value: ${{ steps.judge.outputs.verdict || 'error' }}
  bump:
    description: "The version bump that the changes call for: major, minor, patch or none."
    value: ${{ steps.judge.outputs.bump }}
  approved:
    description: How many breaks the change's own waivers let through.
    value: ${{ steps.judge.outputs.approved }}
  loosened:
    description: The settings whose edit hid a break, separated by spaces.
    value: ${{ steps.judge.outputs.loosened }}

# Python always runs with -I, so that no file in the checkout is imported in place of a module.
runs:
  using: composite
  steps:
    - name: Install proto-guard
      id: install
      shell: bash
      run: |
        set -euo pipefail
        give_up() {
          echo "::error title=proto-guard could not check::$1"
          printf '## proto-guard: could not check\n\n%s\n' "$1" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
          exit 2
        }
        work=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/proto-guard.XXXXXX")

        python=
        for candidate in python3 python "${RUNNER_TOOL_CACHE:-$work}"/Python/3.*/*/{bin/python3,python.exe}; do
          if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null &&
            "$candidate" -I -m venv --without-pip --clear "$work/venv"; then
            python=$work/venv/bin/python
            [ -e "$python" ] || python=$work/venv/Scripts/python.exe
            break
          fi
        done
        [ -n "$python" ] || give_up "this runner has no Python 3.10 or later with venv; add actions/setup-python first"
        echo "python=$python" >>"$GITHUB_OUTPUT"

        "$python" -I "$GITHUB_ACTION_PATH/proto_guard/cli/action_install.py" "$candidate" "$(type -P uv || true)" ||
          give_up "could not install proto-guard; the log has the cause. Check that the runner can reach a package index"

    - name: Check the schemas
      id: judge
      shell: bash
      env:
        PROTO_GUARD_PYTHON: ${{ steps.install.outputs.python }}
        PROTO_GUARD_LEVEL: ${{ inputs.level }}
        PROTO_GUARD_AGAINST: ${{ inputs.against }}
        PROTO_GUARD_SHIPPED: ${{ inputs.shipped }}
        PROTO_GUARD_HEADERS: ${{ inputs.headers }}
        PROTO_GUARD_TIMEOUT: ${{ inputs.timeout }}
        PROTO_GUARD_PATH: ${{ inputs.path }}
        PROTO_GUARD_SARIF: ${{ inputs.sarif }}
        PROTO_GUARD_READERS: ${{ inputs.readers }}
        PROTO_GUARD_LANGUAGES: ${{ inputs.languages }}
        PROTO_GUARD_JSON_READERS: ${{ inputs.json-readers }}
        PROTO_GUARD_FAIL_ON: ${{ inputs.fail-on }}
        PROTO_GUARD_CONFIG: ${{ inputs.config }}
        PROTO_GUARD_COMMENT: ${{ inputs.comment }}
      run: |
        "$PROTO_GUARD_PYTHON" -I -m proto_guard.cli.action

    # A step of its own, so that git, protoc and the installer are not handed the token.
    - name: Comment on the pull request
      id: comment
      if: ${{ !cancelled() && inputs.comment != 'false' && steps.install.outputs.python != '' }}
      shell: bash
      env:
        PROTO_GUARD_PYTHON: ${{ steps.install.outputs.python }}
        PROTO_GUARD_COMMENT: ${{ inputs.comment }}
        PROTO_GUARD_TOKEN: ${{ inputs.token }}
        PROTO_GUARD_PATH: ${{ inputs.path }}
        PROTO_GUARD_CONFIG: ${{ inputs.config }}
        PROTO_GUARD_REPORT: ${{ steps.judge.outputs.report }}
        PROTO_GUARD_IS_NEWS: ${{ steps.judge.outputs.is-news }}
      run: |
        "$PROTO_GUARD_PYTHON" -I "$GITHUB_ACTION_PATH/proto_guard/cli/action_comment.py" ||
          echo "::notice title=proto-guard::The comment was not written; the log has the cause."
