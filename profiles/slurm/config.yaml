# Each rule sets its own threads, memory and time from the size of its study.
# Add your site's account and partition under default-resources, as slurm_account and slurm_partition.
executor: slurm
jobs: 100
cores: 400
scheduler: greedy
latency-wait: 60
keep-going: true
rerun-incomplete: true
nolock: true
