# vincent's settings. Every line below shows a default: uncomment one to change it.
# Edits apply while the daemon runs, except `listen`. Durations look like 90s, 1h30m or 14d.

# listen: 127.0.0.1:0              # loopback only; port 0 takes any free port
# max_parallel_tasks: 3
# branch_template: ""              # such as "agent/{{ id }}-{{ slug }}"; empty gives vincent/ID-SLUG
# defaults: {agent_timeout: 60m, command_timeout: 15m, input_timeout: 24h}

# default_agent: ""                # empty takes the first one installed
# agents: {}                       # such as {claude: {path: /opt/claude}, mine: {protocol: exec, command: [my-agent]}}
# max_task_cost_usd: 0             # for a task with its lanes; 0 is no cap
# max_task_tokens: 0
# max_daily_cost_usd: 0            # for all tasks together, until local midnight
# usage_limit_recheck_interval: 15m

# builtin: {model: "", max_turns: 200, mcp_servers: {}}    # vincent's own agent; a model is PROVIDER/MODEL
# providers: {}                    # besides anthropic, openai and ollama, such as {local: {api: chat, base_url: "http://127.0.0.1:8080/v1"}}
# models: {}                       # such as {local/qwen: {context: 32768, price: {input: 0, output: 0}}}

# default_runner: ""               # empty runs steps as ordinary processes
# runners: {}                      # such as {jail: {type: sandbox, network: false}, cluster: {type: slurm}}

# environment: {inherit: all, unset: [], set: {}}    # what steps see; inherit takes all, none or a list
# parallel: {max_parallel: 4}
# fan_out: {max_depth: 3, max_tasks: 64}
# loop: {max_iterations: 10}
# include: {max_depth: 5}

# delete_empty_branch_on_archive: true
# delete_merged_branch_on_archive: false
# delete_remote_branch_on_archive: false
# transcript_max_bytes: 512MB      # per attempt; 0 is no limit
# transcript_retention_days: 90    # archived tasks only; 0 keeps them
# min_free_disk: 1GB               # below this, nothing new starts

# notify: {on: [], command: []}    # tells you when a task enters one of these states; also ntfy: {url} and webhook: {url}
# web: {enabled: true, url: ""}    # the address under which a tunnel or a proxy offers the page
# merge_queue: {window: 4}         # how many waiting merges are checked at once
# github: {enabled: true, poll_interval: 1m}
# gitlab: {enabled: true, poll_interval: 1m}
# tui: {board: {group_by: [project, workflow]}}
# log_level: info                  # debug, info, warn or error
# debug: false                     # records each process's argv in its transcript
