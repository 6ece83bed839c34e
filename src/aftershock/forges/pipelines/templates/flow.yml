# Posts aftershock's report on a merge request. After an edit, run `aftershock duo register`.
#
# The one step calls no model, and its inputs are literal: the goal holds a user's comment, so it is never passed on.
version: v1
environment: ambient
components:
  - name: gate
    type: DeterministicStepComponent
    tool_name: run_command
    toolset: [run_command]
    inputs:
      - from: /tmp/aftershock-venv/bin/aftershock  # installed by ../agent-config.yml
        as: program
        literal: true
      - from: duo run
        as: args
        literal: true
      - from: "1800"  # seconds. A flow has no cache, and GitLab's own limit is 120.
        as: timeout
        literal: true
    ui_log_events: [on_tool_execution_success, on_tool_execution_failed]
routers:
  - from: gate
    to: end
flow:
  entry_point: gate
