# Snakemake reads this by itself. A Snakefile cannot set these options.
cores: all
# Rules only launch a step's process, so they need no Snakemake process of their own.
force-use-threads: true
scheduler: greedy
# One study's failure does not stop the others, and a run that was cut short is picked up again.
keep-going: true
rerun-incomplete: true
# Naismith holds a lock of its own, which needs no unlocking after a crash.
nolock: true
# Naismith shortens the rest of the output itself. --verbose shows it all.
quiet: host
