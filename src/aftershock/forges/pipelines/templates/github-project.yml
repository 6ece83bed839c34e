# How to run this project's tests. This file is yours: `aftershock init` writes it once, and never replaces it.
name: aftershock-project
description: Installs this project and its test runner.

runs:
  using: composite
  steps:
    # Replace this step with yours. For example:
    #   - uses: actions/setup-python@v7
    #     with: {python-version: "3.13"}
    #   - run: pip install -e . pytest
    #     shell: bash
    - run: echo "::error::Say how to install this project, in .github/actions/aftershock-project/action.yml." && exit 1
      shell: bash
