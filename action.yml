---
name: Guards
description: Check commits against guards.yaml, and preview what they change.
inputs:
  base:
    description: >-
      Commits after this one are judged, by the map that it holds. In a merge
      queue or a push, the default is the commit that the event starts from.
    default: origin/${{ github.base_ref }}
  head:
    description: The last commit to judge.
    default: HEAD
runs:
  using: composite
  steps:
    # Version 7.0.0. The job's own Python stays as it is.
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97
      id: python
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install Guards
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}
      run: |
        : "${SOURCE:?set it to where pip gets Guards}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/guards"
        "$RUNNER_TEMP/guards/bin/pip" install --quiet "$SOURCE"
    - name: Preview the changes
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        EVENT_BASE: >-
          ${{ github.event.merge_group.base_sha || github.event.before }}
        HEAD: ${{ inputs.head }}
      run: |
        [ "$BASE" != origin/ ] || BASE=$EVENT_BASE
        {
          printf '### What changes\n\n'
          "$RUNNER_TEMP/guards/bin/guards" diff "$BASE...$HEAD" 2>&1 |
            cut -b 1-400 | sed -n '1,2000s/^/    /p'
        } >>"$GITHUB_STEP_SUMMARY" || true
    - name: Check the commits and the map
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        EVENT_BASE: >-
          ${{ github.event.merge_group.base_sha || github.event.before }}
        HEAD: ${{ inputs.head }}
      run: |
        [ "$BASE" != origin/ ] || BASE=$EVENT_BASE
        export PATH="$RUNNER_TEMP/guards/bin:$PATH"
        status=0
        guards check --range "$BASE..$HEAD" --format github ||
          status=$?
        [ ! -e guards.yaml ] || guards lint || status=$?
        exit "$status"
