name: prof compare
description: Builds a commit and its base, compares their speed, and names the function that became slower.

inputs:
  build:
    description: The bash commands that build one side. They run in each side's tree.
    default: ""
  run:
    description: The sh commands to measure. They run in each side's tree.
    required: true
  working-directory:
    description: Where both run, relative to the workspace.
    default: .
  base:
    description: The branch, tag or full commit id to compare with. By default, the first parent of HEAD.
    default: ""
  threshold:
    description: The slowdown to tolerate, such as 2%. By default, that of prof compare.
    default: ""
  budget:
    description: The time to spend on measuring, such as 60s. By default, that of prof compare.
    default: ""
  metric:
    description: What to gate on, such as cpu, elapsed, allocations or peak. By default, that of prof compare.
    default: ""
  together:
    description: Run both sides at once on one CPU. Set it to false if they would share a port or a file.
    default: "true"
  strict:
    description: Fail when the result is inconclusive.
    default: "false"
  options:
    description: More options for prof compare. Quotes group words, and nothing is expanded.
    default: ""
  artifact-name:
    description: The artifact for the page and the JSON. If it is empty, nothing is uploaded.
    default: prof-compare
  tarball:
    description: The path or URL of a tarball from scripts/package, from which to take prof.
    default: ""
  prof:
    description: The prof to use. By default the tarball's, or the one in PATH, or else one built from this action's source.
    default: ""

outputs:
  verdict:
    description: pass, regression or inconclusive. Empty after an error.
    value: ${{ steps.compare.outputs.verdict }}
  change:
    description: The estimated change as a fraction of the base's time, such as 0.05 for 5% slower.
    value: ${{ steps.compare.outputs.change }}
  page:
    description: The path of the differential flame graph.
    value: ${{ steps.compare.outputs.page }}
  json:
    description: The path of the result as JSON.
    value: ${{ steps.compare.outputs.json }}
  base:
    description: The id of the commit that was the base.
    value: ${{ steps.sides.outputs.base }}

# Values reach the scripts through env, since an expression in `run` would become shell code.
runs:
  using: composite
  steps:
    - name: Check out both sides
      id: sides
      shell: bash
      run: '"$GITHUB_ACTION_PATH/check_out.sh"'
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_BASE: ${{ inputs.base }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}

    - name: Get prof
      id: prof
      shell: bash
      run: '"$GITHUB_ACTION_PATH/get_prof.sh"'
      env:
        INPUT_PROF: ${{ inputs.prof }}
        INPUT_TARBALL: ${{ inputs.tarball }}

    - name: Build both sides
      if: ${{ inputs.build != '' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/build.sh"'
      env:
        SIDES_FOLDER: ${{ steps.sides.outputs.folder }}
        INPUT_BUILD: ${{ inputs.build }}

    - name: Compare
      id: compare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/compare.sh"'
      env:
        SIDES_FOLDER: ${{ steps.sides.outputs.folder }}
        INPUT_PROF: ${{ steps.prof.outputs.path }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_METRIC: ${{ inputs.metric }}
        INPUT_TOGETHER: ${{ inputs.together }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_OPTIONS: ${{ inputs.options }}

    - name: Upload the page
      if: ${{ !cancelled() && steps.compare.outputs.page != '' && inputs.artifact-name != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: |
          ${{ steps.compare.outputs.page }}
          ${{ steps.compare.outputs.json }}
