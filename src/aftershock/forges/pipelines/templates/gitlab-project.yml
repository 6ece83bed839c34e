# How to run this project's tests. This file is yours: `aftershock init` writes it once, and never replaces it.
.aftershock-project:
  image: python:3.13  # yours, which must also have git and Python 3.11 or later
  # services: [postgres:17]
  before_script:
    # Replace this line with the steps that install the project and its test runner. For example:
    #   - python3 -m venv /tmp/project && . /tmp/project/bin/activate && pip install -e . pytest
    #   - npm ci
    - echo "Say how to install this project, in .gitlab/aftershock-project.yml." && exit 1

# To share the default branch's run of the whole suite among several jobs:
# aftershock-record:
#   parallel: 4
